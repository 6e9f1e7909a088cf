"""Trains a stock model before and after importing the plugin, and prints what the import changed."""

import json
import os
import sys
import warnings

import cv2
import mmseg.models
import mmseg.registry
import numpy as np
import torch
from mmengine.config import ConfigDict
from mmengine.registry import Registry, init_default_scope
from mmengine.runner import CheckpointLoader
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from PIL import Image

REGISTRIES = [value for value in vars(mmseg.registry).values() if isinstance(value, Registry)]


def train_and_predict():
    torch.manual_seed(0)
    model = dict(
        type="EncoderDecoder",
        backbone=dict(type="ResNet", depth=18, stem_channels=8, base_channels=8),
        decode_head=dict(type="FCNHead", in_channels=64, channels=8, num_classes=3),
        test_cfg=dict(mode="whole"),
    )
    model = mmseg.registry.MODELS.build(ConfigDict(model))
    images = torch.randn(2, 3, 64, 64)
    samples = [SegDataSample(gt_sem_seg=PixelData(data=(image[:1] > 0).long())) for image in images]
    model.loss(images, samples)["decode.loss_ce"].backward()
    torch.optim.SGD(model.parameters(), 0.1).step()
    return model.eval().predict(images)[0].seg_logits.data.tolist()


def state():
    return dict(
        random=(torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()),
        threads=(torch.get_num_threads(), cv2.getNumThreads()),
        stdout=sys.stdout,
        pixel_limit=Image.MAX_IMAGE_PIXELS,
        errors=[entry for entry in warnings.filters if entry[0] == "error"],
        environment={key: value for key, value in os.environ.items() if not key.startswith("TORCHINDUCTOR")},
        loaders=[CheckpointLoader._get_checkpoint_loader(path) for path in ("a.pth", "https://host/a.safetensors")],
        safe_globals=set(torch.serialization.get_safe_globals()),
        **{f"{registry.name}/{name}": registry.get(name) for registry, name in names},
    )


if __name__ == "__main__":
    init_default_scope("mmseg")
    for registry in REGISTRIES:
        registry.import_from_location()
        registry.parent.import_from_location()
    names = [(r, name) for r in REGISTRIES for name in (*r.module_dict, *r.parent.module_dict)]
    result, before = train_and_predict(), state()
    import mmseg_ext.apis

    # Reading our configs, as an inferencer does, leaves the host alone too.
    mmseg_ext.apis.zoo.read_config("edges")

    changed = [key for key, value in state().items() if value != before[key]]
    print(json.dumps(dict(changed=changed, same_result=result == train_and_predict())))
