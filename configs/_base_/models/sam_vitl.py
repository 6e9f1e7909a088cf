# What turns a ViT-B config into its ViT-L twin, with `model = _base_.vitl`.
vitl = dict(
    backbone=dict(size="large", weights="facebook/sam-vit-large"),
    neck=dict(in_channels=[1024, 256, 32], width=64, detail_hidden=64),
    decode_head=dict(channels=16),
)
