# The shipped model "salient": salient-rgb, which stays fixed, and a decoder of frozen DINOv2's tokens.
_base_ = "rgb_hierat_duts.py"
custom_imports = dict(imports=[*_base_.custom_imports.imports, "mmseg_ext.engine.muon"])

model = dict(
    type="SemanticHeadTrainer",
    base="mmseg-ext://salient-rgb",
    cache_gb=40,
    backbone=dict(
        _delete_=True,
        type="ParallelBackbones",
        backbones=[
            _base_.model.backbone,
            dict(type="PretrainedBackbone", weights="facebook/dinov2-base", out_indices=[6, 9, 12], int8=True),
        ],
    ),
    decode_head=dict(
        type="SemanticUNetHead",
        semantic=dict(type="TokenDecoder", token_channels=[768] * 3, detail_channels=[64, 64]),
        mix=(0.6, 1.2),
    ),
)

# One view of each image, so that its features are computed once.
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadMask"),
    dict(type="Squash", size=448),
    dict(type="PackInputs"),
]
# About 6,300 images, to suit two cores. Those that are validated on are among the rest.
train_dataloader = dict(
    batch_size=12, num_workers=0, persistent_workers=False, dataset=dict(val_fraction=0.4, pipeline=train_pipeline)
)
optim_wrapper = dict(
    optimizer=dict(_delete_=True, type="ConvMuon", lr=1.5e-3, betas=(0.9, 0.99), weight_decay=0.05, foreach=True)
)
train_cfg = dict(max_iters=1400, val_interval=1400)
randomness = dict(seed=0)
