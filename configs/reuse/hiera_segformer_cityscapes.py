_base_ = ["hiera_upernet_cityscapes.py"]

model = dict(decode_head=dict(type="SegformerHead"))
