# Table 5, the side transfer network alone: only the final map is supervised, so there is no granularity.
_base_ = "sauge_vitb_bsds_no_guide.py"

model = dict(decode_head=dict(loss_side=None, loss_differ=None))
