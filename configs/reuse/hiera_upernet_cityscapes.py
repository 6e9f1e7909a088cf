# Hiera with LoRA under the stock UPerNet head.
_base_ = ["../_base_/stock_segmentor.py", "../_base_/datasets/cityscapes.py"]

model = dict(
    backbone=dict(type="Hiera", size="tiny", weights="facebook/sam2.1-hiera-tiny", tuning="lora"),
    decode_head=dict(
        type="UPerHead",
        in_channels=[96, 192, 384, 768],
        in_index=[0, 1, 2, 3],
        channels=256,
        num_classes=19,
        norm_cfg=dict(type="SyncBN"),
    ),
)
