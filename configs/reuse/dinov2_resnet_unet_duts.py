# Two backbones under one neck: a ResNet's first stages place the outline, and frozen DINOv2 tells what the object is.
_base_ = ["../bed_sam2/rgb_hierat_duts.py"]

model = dict(
    backbone=dict(
        _delete_=True,
        type="ParallelBackbones",
        backbones=[
            dict(type="PretrainedBackbone", weights="timm/resnet18.a1_in1k", out_indices=[1, 2], tuning="lora"),
            dict(type="PretrainedBackbone", weights="facebook/dinov2-small", out_indices=[-4, -1]),
        ],
    ),
    neck=dict(in_channels="backbone"),
)
