# The paper's recipe in 700 of its 60,000 steps, at ten times its rate.
_base_ = "sauge_vitb_bsds.py"

optim_wrapper = dict(optimizer=dict(lr=1e-3))
param_scheduler = [dict(type="RelativeStepLR", period=0.8, gamma=0.1, by_epoch=False)]
train_cfg = dict(max_iters=700)
