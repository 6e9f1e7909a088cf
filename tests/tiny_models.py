"""Tiny models with random weights, as files that the commands and inferencers take."""

import copy
import functools
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import torch
from mmengine.registry import init_default_scope
from mmseg.registry import MODELS
from PIL import Image

from mmseg_ext.cli.main import main
from tests.support import scene, tiny_config

_FOLDER = tempfile.TemporaryDirectory()
_CONFIGS = dict(
    edges="sauge/sauge_hierat_bsds_lora.py",
    mask="bed_sam2/rgb_hierat_duts.py",
    depth="bed_sam2/bed_sam2_hieral_rgbd_sample.py",
    hub="reuse/dinov2_resnet_unet_duts.py",
    semantic="bed_sam2/dinov2_hierat_duts.py",
    sam="sauge/sauge_vitb_bsds.py",
)


class Files(NamedTuple):
    config: Path
    checkpoint: Path

    @property
    def options(self):
        return ["--config", self.config, "--checkpoint", self.checkpoint]


@functools.cache
def tiny_model(kind):
    """A model of `_CONFIGS`, whose maps span the grey levels and whose LoRA has an effect."""
    folder, configs = Path(_FOLDER.name, kind), []

    def dump(config, path):
        config.test_dataloader.dataset.pipeline = [
            dict(step, size=64) if step["type"] == "Squash" else step
            for step in config.test_dataloader.dataset.pipeline
        ]
        configs.append(copy.deepcopy(config))
        # As MMEngine would, but without its slow formatter.
        path.write_text("\n".join(f"{key} = {value!r}" for key, value in config.to_dict().items()))

    with mock.patch("mmengine.config.Config.dump", dump):
        path = tiny_config(_CONFIGS[kind], folder, **{"model.test_cfg.precision": "full"})
    init_default_scope("mmseg")
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = MODELS.build(configs[0].model).eval()
        for name, parameter in model.named_parameters():
            if "lora_B" in name:
                parameter.normal_(0, 0.02)
        head = model.decode_head
        classifiers = [head.conv_seg, head.semantic.classifier] if kind == "semantic" else [head.conv_seg]
        logits = model(torch.randn(1, getattr(model.backbone, "in_channels", 3), 64, 64))[:, -1]
        head.conv_seg.bias.sub_(logits.mean() / getattr(head, "mix", [1])[0])
        for layer in classifiers:
            layer.bias.div_(logits.std())
            layer.weight.div_(logits.std())
    meta = dict(dataset_meta=dict(classes=["background", kind]))
    torch.save(dict(state_dict=model.state_dict(), meta=meta), folder / "weights.pth")
    return Files(path, folder / "weights.pth")


def command(*words):
    return main([str(word) for word in words])


def edges(*words):
    return command("edges", *words, *tiny_model("edges").options)


def mask(*words, model="mask"):
    return command("mask", *words, *tiny_model(model).options)


def photo(path, seed=0, shape=(48, 64), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scene(seed, shape)[0]).save(path, **options)
    return path


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def names(folder):
    """Every file under a folder, hidden ones too."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
