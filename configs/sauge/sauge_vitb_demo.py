# For `make demo`: the real SAM at a quarter of its size, with 4 x 4 prompts, on generated shapes.
_base_ = ["../_base_/models/sauge.py", "../_base_/datasets/edge_folder.py", "../_base_/default_runtime.py"]

model = dict(backbone=dict(canvas=256, grid=4, cache_gb=1), neck=dict(prompts=16))

shapes = dict(data_root="shapes", val_fraction=0.3)
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=1, flips=2),
    dict(type="EdgePseudoLabels"),
    dict(type="PackInputs"),
]
train_dataloader = dict(batch_size=1, num_workers=0, dataset=dict(shapes, pipeline=train_pipeline))
val_dataloader = val_evaluator = None
test_dataloader = dict(num_workers=0, dataset=shapes)
test_evaluator = dict(granularities=3)

optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="AdamW", lr=3e-3), clip_grad=dict(max_norm=1))
param_scheduler = [dict(type="WarmupCosineLR", warmup=0.1, start_factor=0.04, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=400)
test_cfg = dict(type="TestLoop")
