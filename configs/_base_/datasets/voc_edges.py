# Pre-training on PASCAL VOC, which has no test edges of its own: the result is tested on BSDS500's val images.
_base_ = ["./edges.py"]

train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=1, flips=1, crop_size=(320, 320)),
    dict(type="EdgePseudoLabels", binarize=True),
    dict(type="PackInputs"),
]
train_dataloader = dict(dataset=dict(type="VOCEdgeDataset", pipeline=train_pipeline))
test_dataloader = dict(dataset=dict(type="BSDS500Dataset", splits=("val",)))
