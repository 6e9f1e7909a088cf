# The side transfer network on a stock ResNet, whose stages at strides 16, 16 and 4 stand in for SAM's three maps.
_base_ = ["../sauge/sauge_vitb_bsds.py"]

model = dict(
    backbone=dict(
        _delete_=True,
        type="ResNetV1c",
        depth=18,
        init_cfg=dict(type="Pretrained", checkpoint="open-mmlab://resnet18_v1c"),
        strides=(1, 2, 2, 1),
        dilations=(1, 1, 1, 2),
    ),
    neck=dict(prompts=0, in_index=[2, 3, 0], in_channels=[256, 512, 64]),
)
