"""Receptive field blocks, one for each level of a pyramid."""

from collections.abc import Sequence

import torch
from mmcv.cnn import ConvModule
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn


class ReceptiveFieldBlock(nn.Module):
    def __init__(self, in_channels: int, channels: int, norm_cfg: dict) -> None:
        super().__init__()

        def conv(source: int, height: int = 1, width: int = 1, dilation: int = 1) -> nn.Module:
            padding = (dilation * (height // 2), dilation * (width // 2))
            layer = ConvModule(
                source,
                channels,
                (height, width),
                padding=padding,
                dilation=dilation,
                norm_cfg=norm_cfg,
                act_cfg=None,
            )
            # torch's initialisation, as in the paper's program. Under BatchNorm its scale sets the pace of learning.
            layer.conv.reset_parameters()
            return layer

        self.branches = nn.ModuleList([conv(in_channels)])
        self.branches.extend(
            nn.Sequential(conv(in_channels), conv(channels, 1, k), conv(channels, k, 1), conv(channels, 3, 3, k))
            for k in (3, 5, 7)
        )
        self.join = conv(4 * channels, 3, 3)
        self.shortcut = conv(in_channels)

    def forward(self, maps: Tensor) -> Tensor:
        joined = self.join(torch.cat([branch(maps) for branch in self.branches], 1))
        return (joined + self.shortcut(maps)).relu_()


@MODELS.register_module()
class RFBNeck(BaseModule):
    """Takes each level (B, in_channels[i], H, W) to (B, out_channels, H, W). Further maps pass unchanged."""

    def __init__(self, in_channels: Sequence[int], out_channels: int = 256, norm_cfg: dict | None = None) -> None:
        super().__init__()
        norm_cfg = norm_cfg or dict(type="BN")
        self.blocks = nn.ModuleList(ReceptiveFieldBlock(c, out_channels, norm_cfg) for c in in_channels)

    def forward(self, features: Sequence[Tensor]) -> tuple[Tensor, ...]:
        levels, further = features[: len(self.blocks)], features[len(self.blocks) :]
        return (*(block(level) for block, level in zip(self.blocks, levels, strict=True)), *further)
