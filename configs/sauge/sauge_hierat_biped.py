# Fine-tunes the final map of "edges" on BIPED. A tenth of the 200 training images is held out.
_base_ = "sauge_hierat_finetune.py"

biped = dict(type="BIPEDDataset", data_root=None, subset="train")
train_dataloader = dict(dataset=biped)
val_dataloader = dict(dataset=biped)
test_dataloader = dict(dataset=dict(biped, subset="test", split="all"))
del biped

optim_wrapper = dict(optimizer=dict(lr=1e-3))
randomness = dict(seed=0)
