# SAUGE's head and losses on four blocks of frozen DINOv2, whose features are cached.
_base_ = ["../sauge/sauge_hierat_bsds_cpu.py"]

model = dict(
    backbone=dict(_delete_=True, type="PretrainedBackbone", weights="facebook/dinov2-small", cache_gb=8),
    neck=dict(in_channels="backbone"),
)
