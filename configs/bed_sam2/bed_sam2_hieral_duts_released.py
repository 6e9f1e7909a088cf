# The three points in which the authors' program differs from their paper.
_base_ = ["bed_sam2_hieral_duts.py"]

model = dict(backbone=dict(extra_channel_gain=3), decode_head=dict(share_block=True))

train_pipeline, test_pipeline, tta_pipeline = (
    [dict(step, kind="released") if step.type == "AddDepthChannel" else step for step in pipeline]
    for pipeline in (_base_.train_pipeline, _base_.test_pipeline, _base_.tta_pipeline)
)
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
