# BED-SAM2's neck, decoder and loss on a timm ResNet-18 that is fully trained.
_base_ = ["../bed_sam2/rgb_hierat_duts.py"]

model = dict(
    backbone=dict(_delete_=True, type="PretrainedBackbone", weights="timm/resnet18.a1_in1k", tuning="full"),
    neck=dict(in_channels="backbone"),
)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))))
