# The paper's recipe: 6 epochs of 300 images x 25 angles x 4 flips, in batches of 3.
_base_ = ["../_base_/models/sauge.py", "../_base_/datasets/bsds500.py", "../_base_/default_runtime.py"]

optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=1e-4, weight_decay=5e-4))
param_scheduler = [dict(type="RelativeStepLR", period=0.5, gamma=0.1, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=60_000)
test_cfg = dict(type="TestLoop")
