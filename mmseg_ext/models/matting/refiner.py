"""The network that turns a mask into a matte."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from mmengine.model import BaseModel
from mmseg.registry import MODELS
from torch import Tensor, nn

from .colours import CHANNELS, colour_features, resize


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2)
    nn.init.kaiming_normal_(conv.weight)
    return nn.Sequential(conv, nn.ReLU(inplace=True))


@MODELS.register_module()
class MatteRefiner(BaseModel):
    """A small U-Net over `colour_features`. Its inputs' sides are multiples of `stride`.

    Args:
        channels: The width at each level, from full resolution down by halves.
        gradient_weight: Of the loss on differences between neighbours, beside the L1 loss on opacity.
    """

    def __init__(self, channels: Sequence[int] = (16, 24, 40, 64), gradient_weight: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stride, self.gradient_weight = max(8, 2 ** (len(channels) - 1)), gradient_weight
        self.stem = _conv(CHANNELS + 1, channels[0], 1)
        self.down = nn.ModuleList(nn.Sequential(_conv(a, b, stride=2), _conv(b, b)) for a, b in pairwise(channels))
        self.middle = _conv(channels[-1], channels[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(channels))
        self.up = nn.ModuleList(_conv(width, width) for width in channels[:-1])
        self.head = nn.Conv2d(channels[0], 2, 1)
        # Untrained, the network returns its mask.
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)
        self.to(memory_format=torch.channels_last)

    def forward(
        self,
        image: Tensor,
        mask: Tensor,
        enlarged: Tensor,
        alpha: Tensor | None = None,
        weight: Tensor | None = None,
        mode: str = "tensor",
    ) -> Any:
        """The opacity (B, 1, H, W) in [0, 1], or with `mode="loss"` the losses.

        Args:
            image: RGB (B, 3, H, W) in [0, 1].
            mask: (B, 1, H, W) in [0, 1].
            enlarged: (B,). 0 for a mask model's probabilities, whose outline may be wrong; 1 for a matte from a
                lower resolution, which lacks only detail.
            alpha: The true opacity (B, 1, H, W), for the losses.
            weight: Each pixel's part in the losses, (B, 1, H, W).
        """
        opacity = self._unbounded(image, mask, enlarged)
        if mode != "loss":
            return opacity.clamp(0, 1)
        assert alpha is not None and weight is not None
        # Passing a bound costs nothing where the truth is at it, so solid and clear pixels come out exact.
        passed = ((alpha == 1) & (opacity > 1)) | ((alpha == 0) & (opacity < 0))
        error = (opacity - alpha) * (weight * ~passed)
        gradient = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
        return dict(loss_alpha=error.abs().mean(), loss_gradient=self.gradient_weight * gradient)

    def _unbounded(self, image: Tensor, mask: Tensor, enlarged: Tensor) -> Tensor:
        features, share = colour_features(image, mask)
        features = torch.cat([features, (2 * enlarged - 1).view(-1, 1, 1, 1).expand_as(mask)], 1)
        levels = [self.stem(features.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        maps = levels.pop()
        maps = maps + self.middle(maps)
        for level, narrow, up in reversed(list(zip(levels, self.narrow, self.up, strict=True))):
            maps = up(level + resize(narrow(maps), level))
        change, trust = self.head(maps).contiguous().split(1, 1)
        return mask + change + trust * (share - mask)
