# Table 1's rows without the wider RFB.
_base_ = ["bed_sam2_hieral_duts.py"]

model = dict(neck=dict(out_channels=64), decode_head=dict(in_channels=[64] * 4, channels=64))
