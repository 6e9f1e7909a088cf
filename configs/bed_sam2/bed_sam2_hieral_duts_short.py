# Table 1's row "LoRA", for two cores: one epoch in small batches, at a higher rate. Run it with BED_CHANNEL=none.
_base_ = "bed_sam2_hieral_duts_rfb64.py"

model = dict(train_cfg=dict(precision="reduced"), test_cfg=dict(precision="reduced"))
train_dataloader = dict(batch_size=4, num_workers=0, persistent_workers=False, sampler=dict(type="InfiniteSampler"))

optim_wrapper = dict(optimizer=dict(lr=3e-4))
param_scheduler = [dict(type="WarmupCosineLR", warmup=0.03, by_epoch=False)]
train_cfg = dict(_delete_=True, type="IterBasedTrainLoop", max_iters=2600)
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=100), logger=dict(log_metric_by_epoch=False))
log_processor = dict(by_epoch=False)
randomness = dict(seed=0)
