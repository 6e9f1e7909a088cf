# 20 epochs of 80 images x 4 quarter turns x 4 flips, on the first of the three splits.
_base_ = ["../_base_/models/sauge.py", "../_base_/datasets/multicue.py", "../_base_/default_runtime.py"]

model = dict(decode_head=dict(zeta=0.3), test_cfg=dict(mode="slide", crop_size=(512, 512), stride=(300, 200)))

optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=1e-4, weight_decay=5e-4))
param_scheduler = [dict(type="RelativeStepLR", period=3 / 20, gamma=0.1, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=20 * 1280 // 3)
test_cfg = dict(type="TestLoop")
