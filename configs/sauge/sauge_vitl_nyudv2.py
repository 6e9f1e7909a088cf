# Zero-shot: test a checkpoint of sauge_vitl_voc_bsds.py with this config. Nothing is trained on NYUDv2.
_base_ = [
    "../_base_/models/sauge.py",
    "../_base_/models/sam_vitl.py",
    "../_base_/datasets/nyudv2.py",
    "../_base_/default_runtime.py",
]

model = _base_.vitl
train_dataloader = None
test_cfg = dict(type="TestLoop")
