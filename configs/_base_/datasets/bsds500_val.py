# For choosing settings: train on train, validate and test on val. The test images are never read.
_base_ = ["./bsds500.py"]

train_dataloader = dict(dataset=dict(splits=("train",)))
test_dataloader = dict(dataset=dict(splits=("val",)))
val_dataloader = dict(_base_.test_dataloader, dataset=dict(_base_.test_dataloader.dataset, splits=("val",)))
val_evaluator = _base_.test_evaluator
