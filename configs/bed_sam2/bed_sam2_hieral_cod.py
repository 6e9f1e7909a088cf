# Table 5: camouflaged objects.
_base_ = ["bed_sam2_hieral_duts.py"]

train_dataloader = dict(dataset=dict(sets=["CAMO-TR", "COD10K-TR"]))
test_dataloader = dict(dataset=dict(sets=["CAMO-TE", "COD10K-TE", "CHAMELEON", "NC4K"]))
test_evaluator = dict(columns=["Sm", "wF", "meanE", "MAE"])

optim_wrapper = dict(optimizer=dict(lr=5e-4))
train_cfg = dict(max_epochs=30)
