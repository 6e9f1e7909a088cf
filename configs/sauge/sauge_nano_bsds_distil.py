# All of "edges-nano" but its refiner, taught by "edges" on photos of DUTS-TR and BSDS500.
# The targets are model-labelled. The sets' own labels are not read.
_base_ = ["../_base_/models/sauge_nano.py", "../_base_/datasets/bsds500.py", "../_base_/default_runtime.py"]
custom_imports = dict(imports=[*_base_.custom_imports.imports, "mmseg_ext.engine.muon"])

model = dict(
    type="DistilledEdgeDetector",
    teacher=dict(config="{{ fileDirname }}/sauge_hierat_bsds.py", checkpoint="mmseg-ext://edges"),
    student_crop=(224, 224),
    cache_gb=8,
    backbone=dict(weights="timm/mobilenetv2_100.ra_in1k"),
    train_cfg=dict(precision="reduced"),
)

train_pipeline = [dict(type="LoadImage"), dict(type="PackInputs")]
bsds = dict(type="BSDS500Dataset", splits=("train",), pipeline=train_pipeline)
train_dataloader = dict(
    batch_size=6,
    num_workers=0,
    dataset=dict(
        _delete_=True,
        type="ConcatDataset",
        ignore_keys=["classes"],
        datasets=[
            dict(type="RepeatDataset", times=3, dataset=bsds),
            dict(type="MaskDataset", sets=["DUTS-TR"], indices=list(range(0, 10500, 3)), pipeline=train_pipeline),
        ],
    ),
)
del bsds

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="ConvMuon", lr=1e-3, betas=(0.9, 0.99), weight_decay=0.02, foreach=True),
    clip_grad=dict(max_norm=1),
)
param_scheduler = [dict(type="WarmupCosineLR", warmup=0.02, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=9000)
test_cfg = dict(type="TestLoop")
default_hooks = dict(logger=dict(interval=200))
log_processor = dict(window_size=200)
randomness = dict(seed=0)
