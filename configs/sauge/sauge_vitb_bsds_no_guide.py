# Table 5, "SOC" alone.
_base_ = "sauge_vitb_bsds.py"

model = dict(decode_head=dict(loss_decode=dict(type="BalancedBCELoss")))
