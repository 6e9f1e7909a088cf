# The shipped model "edges-nano". Its refiner is trained as that of "edges". sauge_nano_bsds_distil.py made the rest.
_base_ = "sauge_hierat_bsds.py"

load_from = "mmseg-ext://edges-nano"
model = dict(
    # Better on `val` than the scale of 1 that it was distilled at.
    backbone_scale=1.3,
    backbone=dict(_delete_=True, type="NanoBackbone"),
    neck=dict(in_channels="backbone", widths=[32] * 4, pixel_width=0, dropout=0),
    refiner=dict(pyramid_width=24),
)
