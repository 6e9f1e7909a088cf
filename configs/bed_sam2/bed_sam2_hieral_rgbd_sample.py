# A check that the whole model learns: it is tested on the 15 images that it is fitted to, in 150 steps.
_base_ = ["bed_sam2_hieral_duts.py"]

train_dataloader = dict(batch_size=5, num_workers=1, dataset=dict(sets=["RGBD-sample"]))
test_dataloader = dict(dataset=dict(sets=["RGBD-sample"]))

_base_.train_dataloader.dataset.pipeline[3].source = "sensor"
_base_.test_dataloader.dataset.pipeline[2].source = "sensor"
_base_.train_pipeline[3].source = _base_.test_pipeline[2].source = _base_.tta_pipeline[1].source = "sensor"

optim_wrapper = dict(optimizer=dict(lr=1e-3))
train_cfg = dict(max_epochs=50)
default_hooks = dict(checkpoint=dict(interval=5))
