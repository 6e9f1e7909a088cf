"""The models beside the plain libraries, from an image's bytes to its maps, or to an optimiser step."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from mmengine import Config
from mmengine.optim import build_optim_wrapper
from mmengine.registry import init_default_scope
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from PIL import Image
from skimage import data

from benchmarks.baselines import make_plain
from benchmarks.timing import Work, measure
from mmseg_ext.apis.zoo import CONFIGS
from mmseg_ext.engine.memory import keep_freed_memory
from mmseg_ext.models import inference
from mmseg_ext.models.backbones.int8 import cpu_has_int8

SAUGE, BED = "sauge/sauge_vitb_bsds.py", "bed_sam2/bed_sam2_hieral_duts.py"
BSDS = (321, 481)


def _build(name: str, device: str, plain: bool, options: dict) -> tuple[Any, Config]:
    init_default_scope("mmseg")
    cfg = Config.fromfile(CONFIGS / name)
    if plain:
        make_plain(cfg)
    cfg.model.merge(options)
    return MODELS.build(cfg.model).to(device), cfg


def _batch(name: str, size: tuple[int, int], count: int) -> dict:
    photo = Image.fromarray(data.coffee()[..., ::-1]).resize(size[::-1]).convert("RGBA" if name == BED else "RGB")
    pixels = torch.frombuffer(bytearray(photo.tobytes()), dtype=torch.uint8).view(*size, -1).permute(2, 0, 1)
    label = pixels[:1] > 200
    sample = SegDataSample(metainfo=dict(ori_shape=size, img_shape=size), gt_sem_seg=PixelData(data=label.float()))
    if name == SAUGE:
        sample.gt_sides = PixelData(data=label.expand(3, -1, -1))
        sample.gt_consensus = PixelData(data=label.expand(2, -1, -1) / 2)
    return dict(inputs=[pixels] * count, data_samples=[sample] * count)


def predicting(name: str, size: tuple[int, int], count: int, variant: str, device: str) -> Work:
    """`variant` is "plain" for the baseline, our precision, or "int8": reduced on a CPU without bfloat16."""
    if variant == "int8":
        inference.cpu_has_bfloat16 = lambda: False  # This process ends with the measurement.
    precision = "full" if variant in ("plain", "full") else "reduced"
    model, _ = _build(name, device, variant == "plain", dict(test_cfg=dict(precision=precision)))
    return partial(torch.no_grad()(model.eval().fused().test_step), _batch(name, size, count))


def training(name: str, size: tuple[int, int], count: int, variant: str, device: str) -> Work:
    """`variant` is "plain", or our precision with an optional ", cached"."""
    plain = variant == "plain"
    # BED-SAM2's authors train in bfloat16 on a GPU, and SAUGE's do not.
    precision = ("reduced" if (name, device) == (BED, "cuda") else "full") if plain else variant.partition(",")[0]
    options = dict(train_cfg=dict(precision=precision), backbone=dict(cache_gb=1) if "cached" in variant else {})
    if not plain:
        keep_freed_memory()  # As tools/train.py does.
    folder = tempfile.TemporaryDirectory()
    os.environ["MMSEG_EXT_CACHE"] = folder.name
    model, cfg = _build(name, device, plain, options)
    model.cache_folder = folder  # deleted with the model
    return partial(model.train().train_step, _batch(name, size, count), build_optim_wrapper(model, cfg.optim_wrapper))


def rows(device: str, only: str = "") -> Iterator[dict]:
    """Seconds are per image. `only` keeps the works whose title holds that text."""
    gpu = device == "cuda"
    precisions = ["full", "reduced"] + ["int8"] * (not gpu and cpu_has_int8())
    steps = ["reduced", "reduced, cached"] if gpu else ["full, cached", "reduced, cached"]
    works: list[tuple[str, Callable, str, tuple[int, int], int, list[str]]] = [
        ("SAUGE ViT-B", predicting, SAUGE, BSDS, 1, precisions),
        ("SAUGE ViT-B training", training, SAUGE, BSDS, 3 if gpu else 1, steps),
        ("BED-SAM2 at 352", predicting, BED, (352, 352), 24 if gpu else 1, precisions),
        ("BED-SAM2 at 1024", predicting, BED, (1024, 1024), 3 if gpu else 1, precisions),
        (
            "BED-SAM2 training at 352",
            training,
            BED,
            (352, 352),
            24 if gpu else 2,
            ["reduced"] if gpu else ["full", "reduced"],
        ),
    ]
    for title, prepare, name, size, count, variants in works:
        if only not in title:
            continue
        baseline = measure(partial(prepare, name, size, count, "plain"), device)
        contenders = [(title, name, variant) for variant in variants]
        if (prepare, name) == (predicting, SAUGE):
            contenders += [("`edges`, beside SAUGE ViT-B", "sauge/sauge_hierat_bsds.py", v) for v in precisions]
        for work, config, variant in contenders:
            ours = measure(partial(prepare, config, size, count, variant), device)
            yield dict(work=f"{work} ({variant})", **ours.beside(baseline, count))
