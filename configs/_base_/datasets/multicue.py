# The first of three seeded 80/20 splits. Set `fold` to 2 or 3 in both datasets for the others.
_base_ = ["./edges.py"]

train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=4, flips=4, crop_size=(512, 512)),
    dict(type="EdgePseudoLabels"),
    dict(type="PackInputs"),
]
train_dataloader = dict(
    dataset=dict(type="MulticueDataset", subset="train", fold=1, labels="edges", pipeline=train_pipeline)
)
test_dataloader = dict(dataset=dict(type="MulticueDataset", subset="test", fold=1, labels="edges"))
