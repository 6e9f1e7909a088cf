# A model of under 2 MB that needs no download. Its refiner is trained as that of "edges".
_base_ = "sauge_hierat_bsds.py"

load_from = "work_dirs/sauge_nano_bsds_distil/iter_9000.pth"
model = dict(
    backbone_scale=1,
    backbone=dict(_delete_=True, type="NanoBackbone"),
    neck=dict(in_channels="backbone", widths=[32, 32, 40, 40], pixel_width=0, dropout=0),
)
