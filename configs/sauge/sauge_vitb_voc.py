# Pre-training on PASCAL VOC: 20 epochs of 10,103 images and their mirror images, at a constant rate.
_base_ = ["../_base_/models/sauge.py", "../_base_/datasets/voc_edges.py", "../_base_/default_runtime.py"]

model = dict(decode_head=dict(loss_decode=dict(type="BalancedBCELoss"), loss_differ=None))

optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=1e-4, weight_decay=5e-4))
train_cfg = dict(type="IterBasedTrainLoop", max_iters=20 * 20_206 // 3)
test_cfg = dict(type="TestLoop")
