"""Handing predictions to the visualiser during training, validation and testing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from mmseg.registry import HOOKS
from mmseg.structures import SegDataSample

from ..io.photos import read_image
from ..ops.channels import swap_red_and_blue
from ..ops.resampling import resize_bilinear


@HOOKS.register_module()
class PictureHook(Hook):
    """`SegVisualizationHook`, with the fourth channel and with pictures of training batches.

    Args:
        draw: Off by default. `--show` and `--show-dir` turn it on.
        interval: The batches between two pictures in training and validation. A test draws every image.
    """

    def __init__(self, draw: bool = False, interval: int = 50, show: bool = False, wait_time: float = 0) -> None:
        self.draw, self.interval = draw and is_main_process(), interval
        self.window = dict(show=show, wait_time=wait_time)
        self.tested = 0

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: dict, outputs: Any = None) -> None:
        if not (self.draw and self.every_n_train_iters(runner, self.interval)):
            return
        pixels, sample = data_batch["inputs"][0], data_batch["data_samples"][0].clone()
        # The augmented view is what is drawn, so the prediction must not be mapped back to the photo.
        sample.set_metainfo(dict(ori_shape=tuple(pixels.shape[1:]), flip=False))
        model = runner.model.module if is_model_wrapper(runner.model) else runner.model
        model.eval()
        with torch.no_grad():
            (sample,) = model.val_step(dict(inputs=[pixels], data_samples=[sample]))
        model.train()
        image = swap_red_and_blue(pixels).permute(1, 2, 0).numpy()
        runner.visualizer.add_datasample("train", image, sample, step=runner.iter + 1, **self.window)

    def after_val_iter(
        self, runner: Runner, batch_idx: int, data_batch: dict, outputs: Sequence[SegDataSample]
    ) -> None:
        if self.draw and batch_idx % self.interval == 0:
            self._draw(runner, "val", data_batch["inputs"][0], outputs[0], runner.iter)

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: dict, outputs: Sequence[SegDataSample]
    ) -> None:
        if not self.draw:
            return
        inputs = data_batch["inputs"]
        # Test-time augmentation gives a batch for each view.
        inputs = inputs if isinstance(inputs[0], torch.Tensor) else inputs[0]
        for pixels, sample in zip(inputs, outputs, strict=True):
            self.tested += 1
            self._draw(runner, "test", pixels, sample, self.tested)

    def _draw(self, runner: Runner, stage: str, pixels: torch.Tensor, sample: SegDataSample, step: int) -> None:
        image = read_image(sample.img_path, sample.get("img_white"))
        if len(pixels) > 3:
            image = np.dstack([image, resize_bilinear(pixels[3].numpy(), image.shape[:2])])
        name = f"{stage}_{Path(sample.img_path).name}"
        runner.visualizer.add_datasample(name, image, sample, step=step, **self.window)
