_base_ = "sauge_hiera.py"

model = dict(
    backbone_scale=1,
    backbone=dict(_delete_=True, type="NanoBackbone"),
    neck=dict(in_channels="backbone", widths=[32] * 4, pixel_width=0, dropout=0),
    test_cfg=dict(precision="reduced"),
)
