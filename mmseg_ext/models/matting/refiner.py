"""The network that turns a mask into a matte."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from mmengine.model import BaseModel
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from .colours import CHANNELS, colour_features, resize

# One network makes all three passes, and an input plane tells it which.
HALF, OUTLINE, DETAIL = -1.0, 0.0, 1.0
_MARGIN = 0.02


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
        self.stride, self.gradient_weight = max(16, 2 ** len(channels)), gradient_weight
        self.stem = _conv(CHANNELS + 2, channels[0], 1)
        self.down = nn.ModuleList(nn.Sequential(_conv(a, b, stride=2), _conv(b, b)) for a, b in pairwise(channels))
        self.middle = _conv(channels[-1], channels[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(channels))
        self.up = nn.ModuleList(_conv(width, width) for width in channels[:-1])
        self.head = nn.Conv2d(channels[0], 2, 1)
        # Untrained, the network returns nearly its mask.
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)
        self.to(memory_format=torch.channels_last)

    def forward(self, image: Tensor, mask: Tensor, enlarged: Tensor, mode: str = "tensor", **labels: Tensor) -> Any:
        """The opacity (B, 1, H, W) in [0, 1], or with `mode="loss"` the losses.

        Args:
            image: RGB (B, 3, H, W) in [0, 1].
            mask: (B, 1, H, W) in [0, 1].
            enlarged: Booleans (B,). False for a mask model's probabilities, whose outline may be wrong: a pass at half
                the resolution comes first. True for a matte from a lower resolution, which lacks only detail.
            labels: For the losses, the true `alpha` and each pixel's `weight`, both (B, 1, H, W).
        """
        rough, start, losses = ~enlarged, mask.clone(), dict(loss_half=mask.new_zeros(()))
        if rough.any():
            half = self.half_pass(image[rough], mask[rough])
            start[rough] = resize(half.detach().clamp(0, 1), image)
            if mode == "loss":
                halved = {name: F.avg_pool2d(label[rough], 2) for name, label in labels.items()}
                losses["loss_half"] = 0.5 * rough.float().mean() * self._loss(half, **halved)
        opacity = self.refine(image, start, mask, torch.where(enlarged, DETAIL, OUTLINE).view(-1, 1, 1, 1))
        return dict(losses, loss_full=self._loss(opacity, **labels)) if mode == "loss" else opacity.clamp(0, 1)

    def half_pass(self, image: Tensor, probabilities: Tensor) -> Tensor:
        """A first opacity (B, 1, H / 2, W / 2). It sees twice as far, and gives the next pass purer colours."""
        probabilities = F.avg_pool2d(probabilities, 2)
        return self.refine(F.avg_pool2d(image, 2), probabilities, probabilities, HALF)

    def refine(self, image: Tensor, mask: Tensor, prior: Tensor, stage: Tensor | float) -> Tensor:
        """One pass: a better `mask`, not yet clamped. `prior` is the mask as it was before any pass at this size."""
        features, share = colour_features(image, mask)
        prior = prior.clamp(0.01, 0.99)
        features = torch.cat([features, (prior / (1 - prior)).log() / 4, torch.zeros_like(mask) + stage], 1)
        levels = [self.stem(features.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        maps = levels.pop()
        maps = maps + self.middle(maps)
        for level, narrow, up in reversed(list(zip(levels, self.narrow, self.up, strict=True))):
            maps = up(level + resize(narrow(maps), level))
        change, trust = self.head(maps).contiguous().split(1, 1)
        return (mask + trust * (share - mask)) * (1 + 2 * _MARGIN) - _MARGIN + change

    def _loss(self, opacity: Tensor, alpha: Tensor, weight: Tensor) -> Tensor:
        # Solid and clear pixels are to pass their bound by a margin or more, so that clamping makes them exact.
        error = torch.where(alpha == 0, (opacity + _MARGIN).clamp(min=0), opacity - alpha)
        error = torch.where(alpha == 1, (error - _MARGIN).clamp(max=0), error) * weight
        gradient = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
        return error.abs().mean() + self.gradient_weight * gradient
