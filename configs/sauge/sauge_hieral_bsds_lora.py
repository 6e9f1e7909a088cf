# All of "edges-large" but its refiner.
_base_ = "sauge_hierat_bsds_lora.py"

model = dict(
    backbone=dict(size="large", weights="facebook/sam2.1-hiera-large", lora=dict(rank=16, alpha=16, mlp=False)),
    neck=dict(in_channels=[144, 288, 576, 1152], widths=[48, 96, 128, 128], pixel_width=24),
    test_cfg=dict(precision="reduced"),
)
train_cfg = dict(max_iters=900)
