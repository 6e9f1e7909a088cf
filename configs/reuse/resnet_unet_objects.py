# The RFB neck and the U-Net head on a stock ResNet, for one class of object.
_base_ = ["resnet_fcn_objects.py"]

model = dict(
    backbone=dict(strides=(1, 2, 2, 2), dilations=(1, 1, 1, 1)),
    neck=dict(type="RFBNeck", in_channels=[64, 128, 256, 512], out_channels=64),
    decode_head=dict(type="UNetHead", in_channels=[64] * 4, in_index=[0, 1, 2, 3], channels=64),
)
