# The three points in which the authors' program differs from their paper.
_base_ = ["bed_sam2_hieral_duts.py"]

model = dict(backbone=dict(extra_channel_gain=3), decode_head=dict(share_block=True))

_base_.train_dataloader.dataset.pipeline[3].kind = "released"
_base_.test_dataloader.dataset.pipeline[2].kind = "released"
_base_.train_pipeline[3].kind = _base_.test_pipeline[2].kind = _base_.tta_pipeline[1].kind = "released"
