_base_ = "sauge_vitb_multicue.py"

train_dataloader = dict(dataset=dict(fold=2))
test_dataloader = dict(dataset=dict(fold=2))
