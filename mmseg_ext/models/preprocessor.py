from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseDataPreprocessor
from mmseg.registry import MODELS
from torch import Tensor

from ..ops.channels import RGB_MEAN, RGB_STD, swap_red_and_blue


@MODELS.register_module()
class ImagePreprocessor(BaseDataPreprocessor):
    """Turns BGR bytes into normalised RGB, and scales any further channels to [0, 1].

    It never pads: images of one size give a tensor (B, C, H, W), and others a list of (C, H, W).
    """

    mean: Tensor
    std: Tensor

    def __init__(self, non_blocking: bool = False) -> None:
        super().__init__(non_blocking)
        self.model_channels = 3
        self.register_buffer("mean", torch.tensor(RGB_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(RGB_STD).view(3, 1, 1), persistent=False)

    def forward(self, data: dict, training: bool = False) -> dict[str, Any]:
        images, samples = list(data["inputs"]), data.get("data_samples")
        if samples and set(samples[0].all_keys()) == {"ori_shape", "pad_shape"}:
            # mmseg's get_flops.py makes up an RGB image, whatever the model takes.
            images = [F.pad(image, (0, 0, 0, 0, 0, self.model_channels - 3)) for image in images]
        if all(image.shape == images[0].shape for image in images):
            inputs: Tensor | list[Tensor] = self.normalise(torch.stack(images))
        else:
            inputs = [self.normalise(image[None])[0] for image in images]
        return {"inputs": inputs, "data_samples": self.cast_data(samples)}

    def normalise(self, images: Tensor) -> Tensor:
        """BGR bytes (B, C, H, W), with any further channels -> floats on the device."""
        further = (0, 0, 0, 0, 0, images.shape[1] - 3)
        images = swap_red_and_blue(images.to(self.mean.device, non_blocking=self._non_blocking)).float()
        return images.sub_(F.pad(self.mean, further)).div_(F.pad(self.std, further, value=255))
