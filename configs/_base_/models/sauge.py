model = dict(
    type="EdgeDetector",
    data_preprocessor=dict(type="ImagePreprocessor"),
    backbone=dict(type="PromptedSAM", size="base", weights="facebook/sam-vit-base"),
    neck=dict(type="SideTransferNetwork", in_channels=[768, 256, 32], width=48, detail_hidden=96),
    decode_head=dict(
        type="GranularityHead",
        channels=12,
        zeta=0.2,
        loss_decode=dict(type="GuideLoss"),
        loss_side=dict(type="BalancedBCELoss", loss_weight=0.5),
        loss_differ=dict(type="DifferLoss", loss_weight=0.1),
    ),
)
