# What all edge datasets share. Images are tested at their own size.
test_pipeline = [
    dict(type="LoadImageFromFile", _scope_="mmseg_ext"),
    dict(type="LoadEdgeLabels"),
    dict(type="PackInputs"),
]
tta_pipeline = [
    dict(type="LoadImage"),
    dict(
        type="TestTimeAug",
        transforms=[
            [dict(type="Resize", scale_factor=scale, keep_ratio=True) for scale in (0.5, 1.0, 1.5)],
            [dict(type="RandomFlip", prob=prob, direction="horizontal") for prob in (0.0, 1.0)],
            [dict(type="LoadEdgeLabels")],
            [dict(type="PackInputs")],
        ],
    ),
]

train_dataloader = dict(batch_size=3, num_workers=2, sampler=dict(type="InfiniteSampler", shuffle=True))
test_dataloader = dict(
    batch_size=1,
    num_workers=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(pipeline=test_pipeline, test_mode=True),
)
test_evaluator = dict(type="EdgeMetric", tolerance=0.0075)
