# For a machine without a GPU: frozen Hiera-T, whose features of 300 images and their mirror images are cached.
_base_ = "sauge_hierat_bsds_lora.py"

model = dict(
    backbone=dict(tuning="frozen", cache_gb=8),
    neck=dict(dropout=0.15),
    decode_head=dict(loss_side=[dict(type="BalancedBCELoss", loss_weight=0.5)] * 3),
    train_cfg=dict(precision="reduced"),
)
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=1, flips=2),
    dict(type="EdgePseudoLabels"),
    dict(type="PackInputs"),
]
train_dataloader = dict(batch_size=1, num_workers=0, dataset=dict(pipeline=train_pipeline))
train_cfg = dict(max_iters=5000)
