# The paper only tests on NYUDv2, with a model trained on BSDS500 and VOC.
_base_ = ["./edges.py"]

train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=1, flips=2),
    dict(type="EdgePseudoLabels"),
    dict(type="PackInputs"),
]
train_dataloader = dict(dataset=dict(type="NYUDv2EdgeDataset", subset="train", pipeline=train_pipeline))
test_dataloader = dict(dataset=dict(type="NYUDv2EdgeDataset", subset="test"))
test_evaluator = dict(tolerance=0.011)
