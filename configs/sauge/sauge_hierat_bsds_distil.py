# All of "edges" but its refiner: Hiera-T, taught by "edges-large" on the photos of DUTS-TR and BSDS500.
# The targets are model-labelled. DUTS-TR's masks are not read.
_base_ = "sauge_hierat_bsds_lora.py"

model = dict(
    type="DistilledEdgeDetector",
    teacher=dict(config="{{ fileDirname }}/sauge_hieral_bsds.py", checkpoint="mmseg-ext://edges-large"),
    test_cfg=dict(precision="reduced"),
)

train_pipeline = [
    dict(type="LoadImage"),
    dict(type="RandomEdgeView", angles=1, flips=2, scale_range=(0.8, 1.4), crop_size=(320, 320)),
    dict(type="PackInputs"),
]
bsds = dict(type="BSDS500Dataset", splits=("train", "val"), pipeline=train_pipeline)
train_dataloader = dict(
    batch_size=16,
    num_workers=3,
    dataset=dict(
        _delete_=True,
        type="ConcatDataset",
        ignore_keys=["classes"],
        datasets=[
            dict(type="RepeatDataset", times=6, dataset=bsds),
            dict(type="MaskDataset", sets=["DUTS-TR"], pipeline=train_pipeline),
        ],
    ),
)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.5))))
train_cfg = dict(max_iters=1000)
del bsds
