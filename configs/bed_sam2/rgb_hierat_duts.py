# The shipped model "salient-rgb": BED-SAM2's design on Hiera-T, with a narrower decoder and no depth channel.
_base_ = ["../_base_/default_runtime.py", "../_base_/models/bed_sam2.py", "../_base_/datasets/sod.py"]

model = dict(
    backbone=dict(
        size="tiny",
        weights="facebook/sam2.1-hiera-tiny",
        in_channels=3,
        lora=dict(rank=32, alpha=32, dropout=0, mlp=True),
    ),
    neck=dict(in_channels=[96, 192, 384, 768], out_channels=64),
    decode_head=dict(in_channels=[64] * 4, channels=64),
    train_cfg=dict(precision="reduced"),
    test_cfg=dict(precision="reduced"),
)

# At 448, Hiera-T's attention windows need no padding.
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadMask"),
    dict(type="RandomTrim", most=0.12),
    dict(type="Squash", size=448),
    dict(type="RandomFlip", prob=0.5),
    dict(type="PackInputs"),
]
test_pipeline = [
    dict(type="LoadImageFromFile", _scope_="mmseg_ext"),
    dict(type="Squash", size=448),
    dict(type="LoadMask"),
    dict(type="PackInputs"),
]
tta_pipeline = [
    dict(type="LoadImage"),
    dict(
        type="TestTimeAug",
        transforms=[
            [dict(type="Squash", size=side) for side in (384, 448, 512)],
            [dict(type="RandomFlip", prob=0.0), dict(type="RandomFlip", prob=1.0)],
            [dict(type="LoadMask")],
            [dict(type="PackInputs")],
        ],
    ),
]
train_dataloader = dict(
    batch_size=32,
    num_workers=4,
    sampler=dict(type="InfiniteSampler"),
    dataset=dict(split="train", val_fraction=0.04, pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=8,
    num_workers=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        _base_.train_dataloader.dataset, split="val", val_fraction=0.04, test_mode=True, pipeline=test_pipeline
    ),
)
val_evaluator = dict(type="MaskMetric")
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=1e-3, weight_decay=0.05, fused=True),
    clip_grad=dict(max_norm=1),
)
param_scheduler = [dict(type="WarmupCosineLR", warmup=0.05, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=2000, val_interval=2000)
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
