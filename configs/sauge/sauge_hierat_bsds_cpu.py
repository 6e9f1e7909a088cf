# For a machine without a GPU: frozen Hiera-T, whose features of 300 images and their mirror images are cached.
_base_ = ["../_base_/models/sauge_hiera.py", "../_base_/datasets/bsds500.py", "../_base_/default_runtime.py"]

model = dict(backbone=dict(cache_gb=20), train_cfg=dict(precision="reduced"))
_base_.train_dataloader.dataset.pipeline[2] = dict(type="RandomEdgeView", angles=1, flips=2)
train_dataloader = dict(batch_size=1, num_workers=0)

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05, fused=True),
    clip_grad=dict(max_norm=1),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, end=60, by_epoch=False),
    dict(type="CosineAnnealingLR", begin=60, by_epoch=False),
]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=5000)
test_cfg = dict(type="TestLoop")
