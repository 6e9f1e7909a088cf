# The paper's model and recipe for salient objects.
_base_ = ["../_base_/default_runtime.py", "../_base_/models/bed_sam2.py", "../_base_/datasets/sod.py"]

model = dict(backbone=dict(in_channels=4 if any(step.get("source") for step in _base_.test_pipeline) else 3))

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=1e-4, weight_decay=5e-4, fused=True),
    clip_grad=dict(max_norm=1),
)
param_scheduler = dict(type="CosineAnnealingLR", eta_min=1e-6)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=5)
test_cfg = dict(type="TestLoop")

default_hooks = dict(checkpoint=dict(by_epoch=True, interval=1), logger=dict(log_metric_by_epoch=True))
log_processor = dict(by_epoch=True)
