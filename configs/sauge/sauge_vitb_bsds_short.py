# Under an hour on two cores: half of the `train` images, each in one view, so that SAM's encoder runs 100 times.
_base_ = "sauge_vitb_bsds.py"

model = dict(backbone=dict(cache_gb=10), train_cfg=dict(precision="reduced"))
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=1, flips=1),
    dict(type="EdgePseudoLabels"),
    dict(type="PackInputs"),
]
train_dataloader = dict(
    batch_size=1,
    num_workers=0,
    dataset=dict(splits=("train",), indices=list(range(0, 200, 2)), pipeline=train_pipeline),
)

optim_wrapper = dict(optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05), clip_grad=dict(max_norm=1))
param_scheduler = [dict(type="WarmupCosineLR", warmup=0.1, start_factor=0.04, by_epoch=False)]
train_cfg = dict(max_iters=450)
default_hooks = dict(checkpoint=dict(interval=50), logger=dict(interval=10))
