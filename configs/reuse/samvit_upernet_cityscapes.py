# SAM's ViT with LoRA under the stock UPerNet head. The stock neck makes a pyramid of its four maps at stride 16.
_base_ = ["hiera_upernet_cityscapes.py"]

model = dict(
    backbone=dict(type="SAMViT", size="base", weights="facebook/sam-vit-base"),
    neck=dict(type="MultiLevelNeck", in_channels=[768] * 4, out_channels=256, scales=[4, 2, 1, 0.5]),
    decode_head=dict(in_channels=[256] * 4),
)
