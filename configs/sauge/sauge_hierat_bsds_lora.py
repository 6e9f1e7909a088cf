# Hiera-T with LoRA, on BSDS500's labels alone.
_base_ = ["../_base_/models/sauge_hiera.py", "../_base_/datasets/bsds500.py", "../_base_/default_runtime.py"]

# On val, upright views beat all eight turns and flips.
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=1, flips=2, scale_range=(0.8, 1.3), crop_size=(320, 320)),
    dict(type="EdgePseudoLabels"),
    dict(type="PackInputs"),
]
train_dataloader = dict(batch_size=8, dataset=dict(pipeline=train_pipeline))

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05, fused=True),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.25))),
    clip_grad=dict(max_norm=1),
)
param_scheduler = [dict(type="WarmupCosineLR", warmup=0.06, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=1000)
test_cfg = dict(type="TestLoop")
