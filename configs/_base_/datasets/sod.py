_base_ = ["masks.py"]

# The excluded image is in DUTS-TE too.
train_dataloader = dict(dataset=dict(sets=["DUTS-TR"], exclude=["ILSVRC2014_train_00019441"]))
test_dataloader = dict(dataset=dict(sets=["DUTS-TE", "DUT-OMRON", "ECSSD", "HKU-IS", "PASCAL-S"]))
