# SAUGE's head and losses on a timm ResNet-18 with LoRA.
_base_ = ["../sauge/sauge_hierat_bsds_lora.py"]

model = dict(
    backbone=dict(_delete_=True, type="PretrainedBackbone", weights="timm/resnet18.a1_in1k", tuning="lora"),
    neck=dict(in_channels="backbone"),
)
