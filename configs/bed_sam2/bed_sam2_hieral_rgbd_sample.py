# A check that the whole model learns, in minutes on a CPU: it is tested on the 15 images that it is fitted to.
_base_ = ["bed_sam2_hieral_duts.py"]

model = dict(train_cfg=dict(precision="reduced"))

square = dict(type="Squash", size=256)
structure_map = dict(type="AddDepthChannel", source="sensor", kind="cumulative")
train_pipeline = [dict(type="LoadImage"), dict(type="LoadMask"), square, structure_map, dict(type="PackInputs")]
test_pipeline = [dict(type="LoadImage"), square, structure_map, dict(type="LoadMask"), dict(type="PackInputs")]
_base_.tta_pipeline[1].source = "sensor"
train_dataloader = dict(batch_size=3, num_workers=1, dataset=dict(sets=["RGBD-sample"], pipeline=train_pipeline))
test_dataloader = dict(dataset=dict(sets=["RGBD-sample"], pipeline=test_pipeline))

optim_wrapper = dict(optimizer=dict(lr=1e-3))
train_cfg = dict(max_epochs=16)
default_hooks = dict(checkpoint=dict(interval=4))
