# The shipped model "edges-large". Its refiner is trained as that of "edges". sauge_hieral_bsds_lora.py made the rest.
_base_ = "sauge_hierat_bsds.py"

load_from = "mmseg-ext://edges-large"
model = dict(
    backbone=dict(size="large", weights="facebook/sam2.1-hiera-large", lora=dict(rank=16, alpha=16, mlp=False)),
    neck=dict(in_channels=[144, 288, 576, 1152], widths=[48, 96, 128, 128], pixel_width=24),
    cache_gb=12,
)
