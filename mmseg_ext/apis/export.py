"""Writing a model as ONNX, and checking the file against torch."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from mmseg.structures import SegDataSample
from torch import Tensor, nn

from ..errors import InputError
from ..io.files import StrPath, atomic_path
from ..models import EdgeDetector, Hiera, MaskSegmentor
from ..ops.channels import swap_red_and_blue
from .edges import TILE_SIZE, EdgeInferencer
from .extras import require_extra
from .inferencers import Inferencer
from .masks import MaskInferencer
from .zoo import find_model, task_of

TOLERANCE = 1e-3


class _Graph(nn.Module):
    """uint8 RGB (B, H, W, C), with any depth channel last -> probabilities (B, K, H, W)."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> Tensor:
        inputs = self.model.data_preprocessor.normalise(_to_bgr_planes(images))
        if isinstance(self.model, EdgeDetector):
            return self.model.probabilities(inputs)
        return self.model.encode_decode(inputs, [dict(img_shape=inputs.shape[2:])]).sigmoid()


def _to_bgr_planes(images: Tensor) -> Tensor:
    return swap_red_and_blue(images.permute(0, 3, 1, 2))


def _trial_images(count: int, size: Sequence[int], channels: int) -> np.ndarray:
    """Different mosaics, since a model answers noise with an empty map, on which any two programs agree."""
    cells = np.random.default_rng(0).integers(0, 256, (count, 3, 3, channels), np.uint8)
    return np.stack([cv2.resize(one, tuple(size[::-1]), interpolation=cv2.INTER_NEAREST) for one in cells])


@torch.no_grad()
def _torch_maps(inferencer: Inferencer, image: np.ndarray) -> np.ndarray:
    """(K, H, W) by the route of `tools/test.py`, for one image (H, W, C)."""
    meta = dict(ori_shape=image.shape[:2], img_shape=image.shape[:2], depth_channel=_depth_channel(inferencer))
    batch = dict(inputs=_to_bgr_planes(torch.from_numpy(image[None])), data_samples=[SegDataSample(metainfo=meta)])
    (sample,) = inferencer.model.test_step(batch)
    return torch.cat([sample.get(key).data for key in ("pred_sides", "seg_logits") if key in sample]).numpy()


def _depth_channel(inferencer: Inferencer) -> str:
    steps = [step for step in inferencer.pipeline.transforms if getattr(step, "source", None)]
    return f"{steps[0].source}/{steps[0].kind}" if steps else "none"


def _load(
    model: StrPath | None, weights: StrPath | None, size: Sequence[int] | None
) -> tuple[Inferencer, Sequence[int]]:
    inferencer: Inferencer
    if task_of(find_model(model, weights).config) == "edges":
        size = size or TILE_SIZE
        inferencer = EdgeInferencer(model, weights, "cpu", "full", resolution=max(size))
    else:
        inferencer = MaskInferencer(model, weights, "cpu", "full")
        size = size or [inferencer.step("Squash").get("size", 352)] * 2
    if not isinstance(inferencer.model, EdgeDetector | MaskSegmentor) or type(inferencer.model.backbone) is not Hiera:
        raise InputError(f"{model} cannot be exported: choose a shipped model, BED-SAM2, or SAUGE on Hiera.")
    return inferencer, size


def export_onnx(
    model: StrPath | None, target: StrPath, weights: StrPath | None = None, size: Sequence[int] | None = None
) -> float:
    """Write a shipped model, or a config with `weights`, for any number of images of one `size` (H, W).

    Returns the largest difference in probability from torch. No file is left if it passes `TOLERANCE`.
    """
    if Path(target).suffix != ".onnx":
        raise InputError(f"{target} must end in .onnx.")
    if size and min(size) < 32:
        raise InputError(f"A size of {size[0]} x {size[1]} is too small: give sides of 32 pixels or more.")
    require_extra("export", "onnx", "onnxscript", "onnxruntime")
    import onnxruntime

    inferencer, size = _load(model, weights, size)
    images = _trial_images(3, size, inferencer.model.backbone.in_channels)
    expected = np.stack([_torch_maps(inferencer, image) for image in images])
    with atomic_path(target) as partial:
        _write(inferencer, images[:2], partial)
        session = onnxruntime.InferenceSession(partial, providers=["CPUExecutionProvider"])
        # Neither batch has the size that was traced.
        differences = [np.abs(session.run(None, {"images": images[:n]})[0] - expected[:n]).max() for n in (1, 3)]
        if not (difference := float(np.max(differences))) <= TOLERANCE:
            raise InputError(f"The ONNX model differs from torch by {difference:.1e}, so {target} was not written.")
    return difference


def _write(inferencer: Inferencer, images: np.ndarray, path: Path) -> None:
    from onnxscript import optimizer

    # The exporter's notes are about torch's own internals, and the result is checked anyway.
    for name in ("torch.onnx", "onnxscript"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            _Graph(inferencer.model.fused()).eval(),
            (torch.from_numpy(images),),
            input_names=["images"],
            output_names=["probabilities"],
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            dynamo=True,
            verbose=False,
            optimize=False,
        )
    assert program is not None
    # The exporter's further rewriting takes quadratic time, and runtimes do their own.
    optimizer.fold_constants(program.model, onnx_shape_inference=True)
    optimizer.remove_unused_nodes(program.model)
    for node in program.model.graph:
        node.metadata_props.clear()  # Stack traces, with this machine's paths.
    program.model.metadata_props["depth_channel"] = _depth_channel(inferencer)
    program.save(path, external_data=False)
