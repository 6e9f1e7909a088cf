# The shipped network "matte". Make its scenes first, with tools/matte_scenes.py.
_base_ = ["../_base_/default_runtime.py"]
custom_imports = dict(imports=["mmseg_ext.models.matting", "mmseg_ext.datasets.mattes", "mmseg_ext.engine.muon"])

model = dict(type="MatteRefiner", channels=(16, 24, 40, 64))

train_dataloader = dict(
    batch_size=8,
    num_workers=0,
    sampler=dict(type="InfiniteSampler", shuffle=False),
    collate_fn=dict(type="default_collate"),
    dataset=dict(
        type="MatteCrops",
        data_root="matte-scenes",
        sources=dict(
            photos=dict(share=0.33, zoom=(0.55, 1.3), enlarged=0.1),
            large=dict(share=0.07, zoom=(0.5, 0.9), enlarged=0.7),
            drawn=dict(share=0.38, zoom=(0.55, 1.3), enlarged=0.2),
            predicted=dict(share=0.1, zoom=(0.9, 2.2), slack=1),
            labelled=dict(share=0.12, zoom=(0.8, 2), slack=1),
        ),
        backgrounds="labelled",
        size=80,
    ),
)
optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="ConvMuon", lr=4e-3, betas=(0.9, 0.99), weight_decay=0.03, foreach=True)
)
param_scheduler = [dict(type="WarmupCosineLR", warmup=0.02, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=2000)
default_hooks = dict(logger=dict(interval=200))
log_processor = dict(window_size=200)
randomness = dict(seed=0)
