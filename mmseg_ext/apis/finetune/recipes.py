"""How a trained model learns new labels: its pipelines, its optimiser, and what is added to it."""

import copy
from typing import NamedTuple

import numpy as np
from mmengine.config import Config

from ...engine.settings import prediction_steps, settings_of
from ...errors import InputError
from ..zoo import read_config
from .data import Survey

READ_IMAGE = dict(type="LoadImageFromFile", _scope_="mmseg_ext")
_CROP, _STRIDE = 128, 96
# Widths, in pixels of the model's input. Anything under the first is thin, and under the second if it is also sparse.
_THIN, _THIN_IF_SPARSE, _SPARSE_SHARE = 8, 20, 0.08
# Wider things than this are shrunk to it, so that a crop shows their surroundings too.
_ENOUGH_WIDTH = 10


class Recipe(NamedTuple):
    """`entries` are a config's. `pixels` is about how many the model works through to predict one image."""

    summary: str
    entries: dict
    batch_size: int
    pixels: float


def scoring_pipeline(config: Config, task: str) -> list[dict]:
    """A model's own steps, with the label loaded last, so that it keeps its size."""
    if not (steps := prediction_steps(config)):
        raise InputError("The model's config has no test pipeline: add a test_dataloader or a test_pipeline.")
    return [READ_IMAGE, *steps[:-1], dict(type="LoadMask" if task == "mask" else "LoadEdgeLabels"), steps[-1]]


def _model(config: Config) -> dict:
    """Without what only its first training needed, such as a teacher. It trains in bfloat16 where that is faster."""
    return (settings_of(config) or {})["model"] | dict(train_cfg=dict(precision="reduced"))


def _optimiser(rate: float, **factors: float) -> dict:
    return dict(
        type="OptimWrapper",
        optimizer=dict(type="AdamW", lr=rate, weight_decay=0.05, fused=True),
        paramwise_cfg=dict(custom_keys={name: dict(lr_mult=factor) for name, factor in factors.items()}),
        clip_grad=dict(max_norm=1),
    )


def mask_recipe(config: Config, labels: Survey, gpu: bool) -> Recipe:
    test_pipeline, model = scoring_pipeline(config, "mask"), _model(config)
    side = next((step["size"] for step in test_pipeline if step["type"] == "Squash"), 448)
    shrinking = np.minimum(side / np.sqrt(labels.pixels), 1)
    width, share = np.median(labels.widths * shrinking), np.median(labels.shares)
    thin = width < _THIN or (width < _THIN_IF_SPARSE and share < _SPARSE_SHARE)
    # Depth is of a whole picture.
    has_depth = any(step["type"] == "AddDepthChannel" and step.get("source") for step in test_pipeline)
    if model["type"] == "DetailMaskSegmentor" or (thin and model["type"] == "MaskSegmentor" and not has_depth):
        scale = np.clip(_ENOUGH_WIDTH / np.quantile(labels.widths, 0.25), np.median(shrinking), 1)
        return _detail_recipe(model, labels, 1 if scale > 0.8 else round(float(scale), 3), gpu)
    _, *resizing, load_mask, pack = test_pipeline
    trim = [] if has_depth else [dict(type="RandomTrim", most=0.12)]
    entries = dict(
        model=model,
        train_pipeline=[dict(type="LoadImage"), load_mask, *trim, *resizing, dict(type="RandomFlip", prob=0.5), pack],
        test_pipeline=test_pipeline,
        optim_wrapper=_optimiser(5e-4, backbone=0.5),
    )
    return Recipe(f"whole objects, at {side} x {side}", entries, 8 if gpu else 2, side**2)


def _detail_recipe(model: dict, labels: Survey, scale: float, gpu: bool) -> Recipe:
    is_new = model["type"] != "DetailMaskSegmentor"
    model = copy.deepcopy(model) | dict(type="DetailMaskSegmentor")
    model["decode_head"]["loss_decode"] = dict(type="BCEDiceLoss")
    model["test_cfg"] = dict(model.get("test_cfg", {}), mode="slide", crop_size=(_CROP,) * 2, stride=(_STRIDE,) * 2)
    # Images with no object make up a third of the crops at most.
    empty_prob = min(1, (1 - labels.empty_share) / max(2 * labels.empty_share, 1e-6))
    shrink = [dict(type="Resize", scale_factor=scale, keep_ratio=True, interpolation="area")] if scale < 1 else []
    entries = dict(
        model=model,
        train_pipeline=[
            dict(type="LoadImage"),
            dict(type="LoadMask"),
            dict(type="RandomObjectCrop", size=_CROP, scale=scale, empty_prob=round(empty_prob, 3)),
            dict(type="RandomQuarterTurn"),
            dict(type="RandomFlip", prob=0.5),
            dict(type="RandomExposure"),
            dict(type="PackInputs"),
        ],
        test_pipeline=[READ_IMAGE, *shrink, dict(type="LoadMask"), dict(type="PackInputs")],
        optim_wrapper=_optimiser(2e-3, backbone=0.25, detail=2),
        custom_hooks=[dict(type="NewHeadHook", modules=["detail", "decode_head.conv_seg"])] if is_new else [],
        # A head's side outputs are not trained.
        find_unused_parameters=True,
    )
    summary = f"thin or small things, in windows at {'their own size' if scale == 1 else f'{scale:.0%} of their size'}"
    pixels = float(np.median(labels.pixels)) * (scale * _CROP / _STRIDE) ** 2
    return Recipe(summary, entries, 16 if gpu else 4, pixels)


def edge_recipe(config: Config, labels: Survey, gpu: bool) -> Recipe:
    """That of the shipped config, on any edge model."""
    tuning = read_config("sauge/sauge_hierat_finetune.py")
    test_pipeline, model = scoring_pipeline(config, "edges"), _model(config)
    model["type"] = tuning.model.type
    model["decode_head"] |= {key: loss for key, loss in tuning.model.decode_head.items() if key.startswith("loss_")}
    model["test_cfg"] = dict(model.get("test_cfg", {}), **tuning.model.test_cfg)
    entries = dict(
        model=model,
        train_pipeline=tuning.train_dataloader.dataset.pipeline,
        test_pipeline=test_pipeline,
        optim_wrapper=tuning.optim_wrapper,
    )
    batch_size = tuning.train_dataloader.batch_size
    return Recipe("edges", entries, 4 * batch_size if gpu else batch_size, 2 * float(np.median(labels.pixels)))
