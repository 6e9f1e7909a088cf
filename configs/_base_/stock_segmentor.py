# mmseg's own segmentor on crops with sliding windows, and a plain schedule, for the configs in reuse/.
_base_ = ["default_runtime.py"]

model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(
        type="SegDataPreProcessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        size=(512, 1024),
    ),
    test_cfg=dict(mode="slide", crop_size=(512, 1024), stride=(341, 683)),
)

optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="AdamW", lr=1e-4, weight_decay=0.01))
param_scheduler = [dict(type="PolyLR", power=0.9, by_epoch=False)]
train_cfg = dict(type="IterBasedTrainLoop", max_iters=40_000)
test_cfg = dict(type="TestLoop")
