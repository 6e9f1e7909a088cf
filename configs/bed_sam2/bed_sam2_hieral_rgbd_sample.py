# A check that the whole model learns: it is tested on the 15 images that it is fitted to, in 150 steps.
_base_ = ["bed_sam2_hieral_duts.py"]

train_pipeline, test_pipeline, tta_pipeline = (
    [dict(step, source="sensor") if step.type == "AddDepthChannel" else step for step in pipeline]
    for pipeline in (_base_.train_pipeline, _base_.test_pipeline, _base_.tta_pipeline)
)
train_dataloader = dict(batch_size=5, num_workers=1, dataset=dict(sets=["RGBD-sample"], pipeline=train_pipeline))
test_dataloader = dict(dataset=dict(sets=["RGBD-sample"], pipeline=test_pipeline))

optim_wrapper = dict(optimizer=dict(lr=1e-3))
train_cfg = dict(max_epochs=50)
default_hooks = dict(checkpoint=dict(interval=5))
