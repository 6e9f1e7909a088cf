# Fine-tunes the shipped "salient-rgb" on my_masks/{images,masks} under the data root. A tenth is held out.
_base_ = "rgb_hierat_duts.py"

load_from = "mmseg-ext://salient-rgb"

folder = dict(sets=[__import__("os").getenv("MY_DATA", "my_masks")], exclude=[], val_fraction=0.1)
train_dataloader = dict(batch_size=4, num_workers=1, dataset=folder)
val_dataloader = dict(dataset=folder)
test_dataloader = dict(dataset=dict(folder, split="val", skip_missing=False))

optim_wrapper = dict(optimizer=dict(lr=2e-4))
param_scheduler = [dict(type="WarmupCosineLR", warmup=0, by_epoch=False)]
train_cfg = dict(max_iters=500, val_interval=100)
default_hooks = dict(checkpoint=dict(interval=100, save_best="Sm", rule="greater"))
