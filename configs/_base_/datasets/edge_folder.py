# Your own my_edges/images and my_edges/labels under the data root. A tenth of the images is held out.
_base_ = ["./edges.py"]

folder = dict(type="EdgeFolderDataset", data_root="my_edges", val_fraction=0.1)
# Eight views that repeat, so that frozen features come from the cache.
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=4, flips=2, max_side=1024),
    dict(type="EdgePseudoLabels"),
    dict(type="PackInputs"),
]
train_dataloader = dict(dataset=dict(folder, split="train", pipeline=train_pipeline))
test_dataloader = dict(dataset=dict(folder, split="val"))
val_dataloader = dict(_base_.test_dataloader, dataset=dict(_base_.test_dataloader.dataset, **folder, split="val"))
val_evaluator = _base_.test_evaluator
