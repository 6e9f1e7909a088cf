# The shipped model "salient": salient-rgb, which stays fixed, and a decoder of frozen DINOv2's tokens.
_base_ = "rgb_hierat_duts.py"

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
    ),
    train_cfg=dict(precision="reduced"),
)

# One view of each image, so that its features are computed once.
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadMask"),
    dict(type="Squash", size=448),
    dict(type="PackInputs"),
]
train_dataloader = dict(batch_size=8, num_workers=0, dataset=dict(pipeline=train_pipeline))
train_cfg = dict(max_iters=4000, val_interval=4000)
randomness = dict(seed=0)
