_base_ = "sauge.py"

model = dict(
    # 481 x 321 becomes 768 x 512.
    backbone_scale=1.6,
    backbone=dict(
        type="Hiera",
        size="tiny",
        weights="facebook/sam2.1-hiera-tiny",
        lora=dict(rank=32, alpha=32, dropout=0, mlp=True),
    ),
    neck=dict(_delete_=True, type="PyramidSideNetwork", in_channels=[96, 192, 384, 768]),
    decode_head=dict(
        channels=4,
        # A high false-positive weight leaves the coarse map the main outlines. With equal ones, the three look alike.
        loss_side=[
            dict(type="BalancedBCELoss", loss_weight=0.25, background_weight=14),
            dict(type="BalancedBCELoss", loss_weight=0.35, background_weight=4),
            dict(type="BalancedBCELoss", loss_weight=0.5),
        ],
    ),
    test_cfg=dict(resolution=512),
)
