# The structure loss and the mask metric in an otherwise stock config. It reads objects/{images,labels}/{train,val},
# with JPEG images and PNG labels of 0, 1 and, where a pixel is to be ignored, 255.
_base_ = ["../_base_/stock_segmentor.py", "../_base_/datasets/cityscapes.py"]

model = dict(
    backbone=dict(
        type="ResNetV1c",
        depth=18,
        init_cfg=dict(type="Pretrained", checkpoint="open-mmlab://resnet18_v1c"),
        strides=(1, 2, 1, 1),
        dilations=(1, 1, 2, 4),
    ),
    decode_head=dict(
        type="FCNHead",
        in_channels=512,
        in_index=3,
        channels=128,
        num_classes=2,
        out_channels=1,
        threshold=0.5,
        norm_cfg=dict(type="BN"),
        loss_decode=dict(type="StructureLoss"),
    ),
)

objects = dict(
    type="BaseSegDataset",
    data_root=__import__("os").getenv("MMSEG_EXT_DATA", "data") + "/objects",
    metainfo=dict(classes=("background", "object"), palette=[[0, 0, 0], [255, 255, 255]]),
)
train_dataloader = dict(dataset=dict(objects, data_prefix=dict(img_path="images/train", seg_map_path="labels/train")))
test_dataloader = dict(dataset=dict(objects, data_prefix=dict(img_path="images/val", seg_map_path="labels/val")))
test_evaluator = dict(_delete_=True, type="MaskMetric")
del objects
