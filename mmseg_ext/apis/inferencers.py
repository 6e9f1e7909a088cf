"""Models that take pictures, through the pipeline and the `test_step` that `tools/test.py` runs."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar, overload

import cv2
import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.registry import DefaultScope
from mmengine.runner.checkpoint import CheckpointLoader
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from PIL import Image

from ..errors import InputError
from ..io.cache import digest
from ..io.files import StrPath
from ..io.photos import Photo, PhotoSource, to_photo
from ..models.inference import number_format
from ..models.segmentors.base import FusingSegmentor
from .overlap import run_overlapped
from .zoo import DEFAULTS, find_checkpoint, read_config, task_of

Result = TypeVar("Result")
Depth = StrPath | np.ndarray


class Prepared(NamedTuple):
    """A photo, and what the pipeline made of it."""

    photo: Photo
    packed: dict[str, Any]


def _test_steps(config: Config) -> list[dict]:
    """The test pipeline, without the steps that read the image and need a label."""
    dataset = (config.get("test_dataloader") or {}).get("dataset", {})
    steps = dataset.get("pipeline") or config.get("test_pipeline")
    if not steps:
        raise InputError(f"{config.filename} has no test pipeline: add a test_dataloader or a test_pipeline.")
    return [step for step in steps if step["type"] not in ("LoadImage", "LoadImageFromFile", "LoadAnnotations")]


def _usable_device(name: str | torch.device | None) -> torch.device:
    try:
        return torch.empty(0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"There is no device {name} here: choose cpu, or leave the choice out.") from None


class Inferencer(ABC, Generic[Result]):
    """A model with its test pipeline.

    Args:
        model: A shipped model's name, or a config file. By default, the task's shipped model.
        weights: A checkpoint's file or URL. A config file needs one.
        device: By default a CUDA GPU if there is one, or else the CPU.
        precision: "full" or "reduced" (bfloat16 or int8, where the hardware has one). By default the config's.
    """

    task: str

    def __init__(
        self,
        model: StrPath | None = None,
        weights: StrPath | None = None,
        device: str | torch.device | None = None,
        precision: str | None = None,
    ) -> None:
        model = model or DEFAULTS[self.task]
        self.config = read_config(model)
        if (task := task_of(self.config)) != self.task:
            raise InputError(f"{model} is a model for `mmseg-ext {task}`: choose one for `{self.task}`.")
        self.steps, self.device = _test_steps(self.config), _usable_device(device)
        reduced = number_format(precision or "full", self.device) != torch.float32
        source = find_checkpoint(model, weights)
        checkpoint = CheckpointLoader.load_checkpoint(str(source), "cpu", logger="silent")
        # mmseg's registries import its datasets here, which print notes on plugins that are not installed.
        with DefaultScope.overwrite_default_scope("mmseg"), redirect_stdout(None):
            self.pipeline = Compose(self.steps)
            self.model = MODELS.build(self.config.model)
        try:
            self.model.load_state_dict(checkpoint.get("state_dict", checkpoint))
        except (RuntimeError, AttributeError):
            raise InputError(f"{source} holds no weights for {model}: use the config it was trained with.") from None
        self.model.to(self.device).eval()
        if precision and isinstance(self.model, FusingSegmentor):
            self.model.test_cfg.precision = precision
        elif reduced:
            raise InputError(f"{model} is a stock segmentor, which runs in full precision: leave the precision out.")
        self._weights_digest = digest(self.model.state_dict().values())
        if isinstance(self.model, FusingSegmentor):
            self.model = self.model.fused()  # Frees the weights that merging and rounding replaced.

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the weights and of every setting that changes the results."""
        return digest([], repr((self._weights_digest, self.config.model, self.model.test_cfg, self.steps)))

    def step(self, name: str) -> dict:
        """The settings of the pipeline's step of this type; empty if there is none."""
        return next((step for step in self.steps if step["type"] == name), {})

    def prepare(self, photo: Photo, depth: Depth | None = None) -> Prepared:
        """Run the pipeline. Another thread may be in `predict` meanwhile."""
        shape = photo.rgb.shape[:2]
        results = dict(img=cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2BGR), img_shape=shape, ori_shape=shape)
        if photo.path:
            results["img_path"] = photo.path
        if depth is not None:
            self.require_sensor_depth()
            results["depth" if isinstance(depth, np.ndarray) else "depth_path"] = depth
        return Prepared(photo, self.pipeline(results))

    @property
    def reads_depth(self) -> bool:
        """Whether each picture needs a depth map of the user's."""
        return self.step("AddDepthChannel").get("source") == "sensor"

    def require_sensor_depth(self) -> None:
        if not self.reads_depth:
            raise InputError("This model takes no depth maps: leave them out, or use one trained on sensor depth.")

    @torch.no_grad()
    def predict(self, prepared: Prepared) -> Result:
        (sample,) = self.model.test_step(pseudo_collate([prepared.packed]))
        if not sample.seg_logits.data.sum().isfinite():
            raise InputError("The prediction is not finite: check that the checkpoint's training converged.")
        return self._result(sample, prepared.photo)

    @abstractmethod
    def _result(self, sample: SegDataSample, photo: Photo) -> Result: ...

    @overload
    def __call__(self, inputs: PhotoSource, depth: Depth | None = None) -> Result: ...  # type: ignore[overload-overlap]

    @overload
    def __call__(self, inputs: Iterable[PhotoSource], depth: Sequence[Depth] | None = None) -> list[Result]: ...

    def __call__(self, inputs: Any, depth: Any = None) -> Any:
        """The result for a path, a Pillow image or an RGB array, or a list of results for a list of them.

        `depth` is a file or array (H, W) for each input, for models that were trained on sensor depth.
        """
        single = (str, bytes, os.PathLike, Image.Image, np.ndarray, torch.Tensor)
        if isinstance(inputs, single) or not isinstance(inputs, Iterable):
            return self.predict(self.prepare(to_photo(inputs), depth))  # type: ignore[arg-type]
        sources, results = list(inputs), list[Result]()
        depths = [None] * len(sources) if depth is None else depth
        if not isinstance(depths, list | tuple) or len(depths) != len(sources):
            raise InputError(f"{len(sources)} pictures need a list of {len(sources)} depth maps: pass one for each.")
        run_overlapped(map(self.prepare, map(to_photo, sources), depths), self.predict, results.append)
        return results
