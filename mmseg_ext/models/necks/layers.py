"""Layers over maps (B, C, H, W), fastest when their memory is channels-last."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ChannelNorm(nn.LayerNorm):
    """LayerNorm over the channels of each pixel."""

    def forward(self, maps: Tensor) -> Tensor:
        if maps.shape[1] >= 32 or (maps.is_cpu and maps.shape[1] >= 8):
            return super().forward(maps.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        # The fused kernels pay for every pixel, which a few channels do not repay.
        maps = maps.contiguous() if maps.is_cpu else maps
        centred = maps - maps.mean(1, keepdim=True)
        scale = torch.rsqrt((centred * centred).mean(1, keepdim=True) + self.eps).to(maps.dtype)
        weight, bias = (p.to(maps.dtype)[:, None, None] for p in (self.weight, self.bias))
        return torch.addcmul(bias, centred * scale, weight)


def channels_last(maps: Tensor) -> Tensor:
    return maps.contiguous(memory_format=torch.channels_last)


def resize(maps: Tensor, size: Sequence[int]) -> Tensor:
    if maps.shape[2:] == tuple(size):
        return maps
    return F.interpolate(channels_last(maps), tuple(size), mode="bilinear").to(maps.dtype)


def conv(in_channels: int, out_channels: int, kernel: int, bias: bool = True, groups: int = 1) -> nn.Conv2d:
    """A convolution that keeps the size."""
    return nn.Conv2d(in_channels, out_channels, kernel, padding=kernel // 2, bias=bias, groups=groups)


def activated(*convolutions: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    """Each convolution, followed by LayerNorm and GELU."""
    return nn.Sequential(*(m for c in convolutions for m in (c, ChannelNorm(c.out_channels), nn.GELU())))
