# The RFB neck and the U-Net head on a stock ResNet, for 19 classes.
_base_ = ["../_base_/stock_segmentor.py", "../_base_/datasets/cityscapes.py"]

model = dict(
    backbone=dict(type="ResNetV1c", depth=18, init_cfg=dict(type="Pretrained", checkpoint="open-mmlab://resnet18_v1c")),
    neck=dict(type="RFBNeck", in_channels=[64, 128, 256, 512], out_channels=64),
    decode_head=dict(type="UNetHead", in_channels=[64] * 4, in_index=[0, 1, 2, 3], channels=64, num_classes=19),
)
