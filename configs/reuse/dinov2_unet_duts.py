# BED-SAM2's neck, decoder and loss on four blocks of DINOv2 with LoRA. All four maps are at stride 14.
_base_ = ["../bed_sam2/rgb_hierat_duts.py"]

model = dict(
    backbone=dict(_delete_=True, type="PretrainedBackbone", weights="facebook/dinov2-small", tuning="lora"),
    neck=dict(in_channels="backbone"),
)
