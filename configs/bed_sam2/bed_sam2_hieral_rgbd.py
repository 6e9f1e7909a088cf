# Table 4. BED_CHANNEL gives its rows D (sensor/raw), E (sensor/cumulative) and MD (monocular/raw).
_base_ = ["bed_sam2_hieral_duts.py"]

train_dataloader = dict(dataset=dict(sets=["NJU2K-TR", "NLPR-TR"]))
test_dataloader = dict(dataset=dict(sets=["NJU2K-TE", "NLPR-TE", "SIP", "STERE"]))
