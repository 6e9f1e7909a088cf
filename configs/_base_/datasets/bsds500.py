# The paper's protocol: train on train + val, test on test. That leaves nothing to validate on.
_base_ = ["./edges.py"]

train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=25, flips=4),
    dict(type="EdgePseudoLabels"),
    dict(type="PackInputs"),
]
train_dataloader = dict(dataset=dict(type="BSDS500Dataset", splits=("train", "val"), pipeline=train_pipeline))
test_dataloader = dict(dataset=dict(type="BSDS500Dataset", splits=("test",)))
