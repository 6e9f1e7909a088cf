# Fine-tunes the shipped "edges" on my_edges/{images,labels} under the data root. A tenth is held out.
_base_ = [
    "../_base_/models/sauge_hiera_refined.py",
    "../_base_/datasets/edge_folder.py",
    "../_base_/default_runtime.py",
]

load_from = "mmseg-ext://edges"
model = dict(
    # One annotator's labels teach the final map, and the granularities stay as they are.
    type="SelfDistilledEdgeDetector",
    # Tiles test large images at their own scale, as the crops train them.
    test_cfg=dict(mode="slide", crop_size=(480, 480), stride=(320, 320), feather=True),
)

folder_name = dict(data_root=__import__("os").getenv("MY_DATA", "my_edges"))
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadEdgeLabels"),
    dict(type="RandomEdgeView", angles=1, flips=2, scale_range=(0.8, 1.3), crop_size=(320, 320)),
    dict(type="EdgePseudoLabels"),
    dict(type="PackInputs"),
]
train_dataloader = dict(batch_size=2, num_workers=1, dataset=dict(folder_name, pipeline=train_pipeline))
val_dataloader = dict(dataset=folder_name)
test_dataloader = dict(dataset=folder_name)
del folder_name

optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="AdamW", lr=2e-4, weight_decay=0.05), clip_grad=dict(max_norm=1)
)
param_scheduler = [dict(type="WarmupCosineLR", warmup=0, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=500, val_interval=100)
val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
default_hooks = dict(checkpoint=dict(interval=100, save_best="ODS", rule="greater"))
