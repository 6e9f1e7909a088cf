# The shipped model "edges". Only its refiner is trained here, from scratch. The rest, which sauge_hierat_bsds_distil.py
# made, is loaded from the shipped weights and stays fixed.
_base_ = ["../_base_/models/sauge_hiera_refined.py", "../_base_/datasets/edges.py", "../_base_/default_runtime.py"]
custom_imports = dict(imports=[*_base_.custom_imports.imports, "mmseg_ext.engine.muon"])

load_from = "mmseg-ext://edges"
custom_hooks = [dict(type="NewHeadHook", modules=["refiner"])]
model = dict(
    type="EdgeRefinerTrainer",
    cache_gb=8,
    losses=dict(
        coarse=dict(type="TemperedBCELoss", edge_weight=11, temperature=2),
        medium=dict(type="TemperedBCELoss", edge_weight=16, temperature=1.5, loss_weight=0.5),
        fine=dict(type="TemperedBCELoss", edge_weight=8, temperature=2, loss_weight=1.5),
    ),
    nesting_weight=1,
    train_cfg=dict(precision="reduced"),
    test_cfg=dict(precision="reduced"),
)


def windows(loader: str, **settings: object) -> list[dict]:
    return [
        dict(type="LoadImage"),
        dict(type=loader),
        dict(type="RandomEdgeWindow", crop_size=(224, 224), flips=2, **settings),
        dict(type="PackInputs", meta_keys=["img_path", "levels", "window", "window_placement", "window_zoom"]),
    ]


# Parts of the sets, to suit one core. A label offset leads to the peak of the gradient, averaged over a set's labels.
biped = dict(type="BIPEDDataset", subset="train", split="train")
bsds = dict(type="BSDS500Dataset", splits=["train"], indices=100)
duts = dict(type="MaskDataset", sets=["DUTS-TR"], indices=list(range(0, 4800, 60)))
fine = dict(levels=["fine"], label_offset=(-0.5, 0.75))
consensus = dict(levels=["coarse", "medium"], label_offset=(0.8, 0.85))
train_dataloader = dict(
    batch_size=4,
    num_workers=0,
    dataset=dict(
        type="ConcatDataset",
        ignore_keys=["classes"],
        datasets=[
            dict(biped, pipeline=windows("LoadEdgeLabels", angles=4, **fine)),
            dict(biped, pipeline=windows("LoadEdgeLabels", angles="any", scale_range=(0.8, 1.6), **fine)),
            # Shrunk, streets have lines as dense as those of a small photo.
            dict(biped, pipeline=windows("LoadEdgeLabels", angles="any", scale_range=(0.5, 0.8), **fine)),
            dict(bsds, pipeline=windows("LoadEdgeLabels", angles=1, **consensus)),
            dict(bsds, pipeline=windows("LoadEdgeLabels", angles=4, **consensus)),
            dict(duts, pipeline=windows("LoadMask", levels=["coarse"])),
        ],
    ),
)
test_dataloader = dict(dataset=dict(type="BSDS500Dataset", splits=("test",)))
del windows, biped, bsds, duts, fine, consensus

optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="ConvMuon", lr=3e-3, betas=(0.9, 0.99), weight_decay=0.05, foreach=True),
    clip_grad=dict(max_norm=1),
)
param_scheduler = [dict(type="WarmupCosineLR", warmup=0.03, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=1700)
test_cfg = dict(type="TestLoop")
randomness = dict(seed=0)
default_hooks = dict(checkpoint=dict(interval=200))
