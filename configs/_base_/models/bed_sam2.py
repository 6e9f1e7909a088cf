model = dict(
    type="MaskSegmentor",
    data_preprocessor=dict(type="ImagePreprocessor"),
    backbone=dict(
        type="Hiera",
        size="large",
        weights="facebook/sam2.1-hiera-large",
        in_channels=4,
        extra_channel_gain=1,
        tuning="lora",
        with_cp=False,
    ),
    neck=dict(type="RFBNeck", in_channels=[144, 288, 576, 1152], out_channels=256),
    decode_head=dict(
        type="UNetHead",
        in_channels=[256] * 4,
        in_index=[0, 1, 2, 3],
        channels=256,
        num_classes=2,
        out_channels=1,
        share_block=False,
        loss_decode=dict(type="StructureLoss"),
    ),
)
