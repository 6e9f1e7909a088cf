from typing import Any

import torch
from mmengine.model import BaseDataPreprocessor
from mmseg.registry import MODELS
from torch import Tensor

# ImageNet's statistics, which SAM and SAM 2 use too.
RGB_MEAN = (123.675, 116.28, 103.53)
RGB_STD = (58.395, 57.12, 57.375)


@MODELS.register_module()
class ImagePreprocessor(BaseDataPreprocessor):
    """Turns BGR bytes into normalised RGB, and scales any further channels to [0, 1].

    It never pads: images of one size give a tensor (B, C, H, W), and others a list of (C, H, W).
    """

    def forward(self, data: dict, training: bool = False) -> dict[str, Any]:
        images = list(data["inputs"])
        if all(image.shape == images[0].shape for image in images):
            inputs: Tensor | list[Tensor] = self.normalise(torch.stack(images))
        else:
            inputs = [self.normalise(image[None])[0] for image in images]
        return {"inputs": inputs, "data_samples": self.cast_data(data.get("data_samples"))}

    def normalise(self, images: Tensor) -> Tensor:
        """BGR bytes (B, C, H, W) -> floats on the device."""
        extra = images.shape[1] - 3
        images = images.to(self.device)[:, [2, 1, 0, *range(3, 3 + extra)]].float()
        mean = images.new_tensor([*RGB_MEAN, *[0] * extra]).view(-1, 1, 1)
        std = images.new_tensor([*RGB_STD, *[255] * extra]).view(-1, 1, 1)
        return images.sub_(mean).div_(std)
