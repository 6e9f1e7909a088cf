# The shipped model "edges-large".
_base_ = ["sauge_hierat_bsds_cpu.py", "../_base_/models/graded_sides.py"]

model = dict(
    backbone=dict(size="large", weights="facebook/sam2.1-hiera-large"),
    neck=dict(in_channels=[144, 288, 576, 1152]),
)
_base_.model.decode_head.update(_base_.graded_head)
