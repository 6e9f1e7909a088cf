# The decoder of "salient", trained for camouflaged objects. It has been run on generated files only.
_base_ = "dinov2_hierat_duts.py"

# salient-rgb overlooks what is camouflaged, so its own logits are left out.
model = dict(decode_head=dict(mix=(0, 1.5)))
train_dataloader = dict(dataset=dict(sets=["CAMO-TR", "COD10K-TR"], exclude=[], val_fraction=0.04))
val_dataloader = dict(dataset=dict(sets=["CAMO-TR", "COD10K-TR"], exclude=[]))
test_dataloader = dict(dataset=dict(sets=["CAMO-TE", "COD10K-TE", "CHAMELEON", "NC4K"]))
test_evaluator = dict(columns=["Sm", "wF", "meanE", "MAE"])
