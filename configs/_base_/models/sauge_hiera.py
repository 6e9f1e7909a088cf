_base_ = "sauge.py"

model = dict(
    # 481 x 321 becomes 768 x 512.
    backbone_scale=1.6,
    backbone=dict(
        type="Hiera",
        size="tiny",
        weights="facebook/sam2.1-hiera-tiny",
        tuning="frozen",
    ),
    neck=dict(_delete_=True, type="PyramidSideNetwork", in_channels=[96, 192, 384, 768], dropout=0.15),
    decode_head=dict(channels=4),
    test_cfg=dict(resolution=512),
)
