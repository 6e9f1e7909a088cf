# The pipelines and loaders that all mask sets share. The input size and the fourth channel appear in every
# pipeline, so each is set once, from the environment: BED_SIZE=512 BED_CHANNEL=sensor/raw (or none).
# MMEngine's own substitution breaks on backslashes, and its upstream release takes `import os` for a lazy config.
getenv = __import__("os").getenv
size = int(getenv("BED_SIZE", "352"))
channel = getenv("BED_CHANNEL", "monocular/cumulative")
add_depth = dict(
    type="AddDepthChannel",
    source=None if channel == "none" else channel.partition("/")[0],
    kind=channel.partition("/")[2],
    model=getenv("BED_DEPTH_MODEL", "xingyang1/Distill-Any-Depth-Large-hf"),
)

train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadMask"),
    dict(type="Squash", size=size),
    add_depth,
    dict(type="RandomFlip", prob=0.5, direction="horizontal"),
    dict(type="RandomFlip", prob=0.5, direction="vertical"),
    dict(type="PackInputs"),
]
# The mask is loaded after the resize, so that it is scored at its own resolution.
test_pipeline = [
    dict(type="LoadImageFromFile", _scope_="mmseg_ext"),
    dict(type="Squash", size=size),
    add_depth,
    dict(type="LoadMask"),
    dict(type="PackInputs"),
]
tta_pipeline = [
    dict(type="LoadImage"),
    add_depth,
    dict(
        type="TestTimeAug",
        transforms=[
            [dict(type="Squash", size=side) for side in (size * 3 // 128 * 32, size, size * 5 // 128 * 32)],
            [dict(type="RandomFlip", prob=0.0), dict(type="RandomFlip", prob=1.0)],
            [dict(type="LoadMask")],
            [dict(type="PackInputs")],
        ],
    ),
]

train_dataloader = dict(
    # The paper's 24, 12 and 3 images at 352, 512 and 1024.
    batch_size=24 if size <= 352 else 12 if size <= 512 else 3,
    num_workers=2,
    persistent_workers=True,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(type="MaskDataset", pipeline=train_pipeline),
)
test_dataloader = dict(
    batch_size=1,
    num_workers=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="MaskDataset", skip_missing=True, test_mode=True, pipeline=test_pipeline),
)
test_evaluator = dict(type="MaskMetric")

# Overriding these later would change nothing.
del getenv, size, channel, add_depth
