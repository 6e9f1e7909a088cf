# Scores "edges" on BIPED's test images at granularity 1, with its default settings.
_base_ = ["../_base_/models/sauge_hiera_refined.py", "../_base_/datasets/edges.py", "../_base_/default_runtime.py"]

model = dict(test_cfg=dict(precision="reduced"))
train_dataloader = None
test_dataloader = dict(dataset=dict(type="BIPEDDataset", subset="test"))
test_evaluator = dict(granularity=1.0)
test_cfg = dict(type="TestLoop")
