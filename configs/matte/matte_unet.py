# The shipped network "matte". Make its scenes first, with tools/matte_scenes.py.
_base_ = ["../_base_/default_runtime.py"]
custom_imports = dict(imports=[*_base_.custom_imports.imports, "mmseg_ext.engine.muon"])

model = dict(type="MatteRefiner", channels=(16, 24, 40, 64))

train_dataloader = dict(
    batch_size=6,
    num_workers=0,
    sampler=dict(type="InfiniteSampler", shuffle=False),
    collate_fn=dict(type="default_collate"),
    dataset=dict(
        type="MatteCrops",
        data_root="matte-scenes",
        sources=dict(
            photos=dict(share=0.29, zoom=(0.65, 1.25), enlarged=0.1),
            large=dict(share=0.05, zoom=(0.5, 0.9), enlarged=0.7),
            drawn=dict(share=0.33, zoom=(0.65, 1.25), enlarged=0.2),
            predicted=dict(share=0.13, zoom=(1.1, 2.2), slack=1),
            labelled=dict(share=0.2, zoom=(1, 2), slack=1),
        ),
        backgrounds="labelled",
        size=96,
    ),
)
optim_wrapper = dict(
    type="OptimWrapper", optimizer=dict(type="ConvMuon", lr=3e-3, betas=(0.9, 0.99), weight_decay=0.03, foreach=True)
)
param_scheduler = [dict(type="WarmupCosineLR", warmup=0.005, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=16000)
default_hooks = dict(logger=dict(interval=200))
log_processor = dict(window_size=200)
randomness = dict(seed=0)
