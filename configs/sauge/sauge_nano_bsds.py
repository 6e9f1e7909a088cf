# The shipped model "edges-nano". Its refiner is trained as that of "edges". sauge_nano_bsds_distil.py made the rest.
_base_ = "sauge_hierat_bsds.py"

load_from = "mmseg-ext://edges-nano"
model = dict(
    backbone_scale=1,
    backbone=dict(_delete_=True, type="NanoBackbone"),
    neck=dict(in_channels="backbone", widths=[32, 32, 40, 40], pixel_width=0, dropout=0),
)
