"""From a plain ViT's tokens, which tell what the object is, to a mask with the outline of finer features."""

from collections.abc import Sequence

import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..backbones.hiera_block import HieraBlock
from .layers import ChannelNorm, channels_last, conv, resize

# After BatchNorm, a classifier's own weights would take thousands of steps to reach confident logits.
_GAIN = 6


def _conv(in_channels: int, channels: int) -> nn.Module:
    return ConvModule(in_channels, channels, 3, padding=1, norm_cfg=dict(type="BN"))


@MODELS.register_module()
class TokenDecoder(nn.Module):
    """Attention weighs the picture's objects against each other, on a quarter of the tokens. A U-Net then goes up.

    Args:
        token_channels: Of each of the ViT's maps.
        detail_channels: Of the finer maps, finest first.
        width: Of the tokens.
        depth: The number of attention blocks.
        up_widths: Of the layers at each finer map's size, finest first.
        dropout: The share of the ViT's channels dropped in training.
    """

    def __init__(
        self,
        token_channels: Sequence[int],
        detail_channels: Sequence[int],
        width: int = 256,
        depth: int = 3,
        up_widths: Sequence[int] = (24, 64),
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.token_maps, self.detail_maps, self.dropout = len(token_channels), len(detail_channels), dropout
        self.project = nn.ModuleList(conv(channels, width, 1) for channels in token_channels)
        self.pool = nn.Conv2d(width, width, 3, stride=2, padding=1, groups=width)
        self.blocks = nn.Sequential(*(HieraBlock(width, width, max(1, width // 64), window=0) for _ in range(depth)))
        self.merge = nn.Sequential(ChannelNorm(width), conv(width, width, 1), nn.GELU(), _conv(width, width // 2))
        self.unpack = nn.Sequential(conv(width // 2, 4 * up_widths[-1], 1), nn.PixelShuffle(2))
        self.laterals = nn.ModuleList(conv(*pair, 1) for pair in zip(detail_channels, up_widths, strict=True))
        self.narrow = nn.ModuleList(conv(a, b, 1) for a, b in zip(up_widths[1:], up_widths, strict=False))
        self.ups = nn.ModuleList(nn.Sequential(_conv(each, each), _conv(each, each)) for each in up_widths)
        self.token_classifier, self.classifier = conv(width // 2, 1, 1), conv(up_widths[0], 1, 1)

    def forward(self, tokens: Sequence[Tensor], details: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Maps (B, C, h, w) of both kinds -> logits (B, 1, ...) at the tokens' size and at the finest map's."""
        grid = sum(self._embed(project, maps) for project, maps in zip(self.project, tokens, strict=True))
        context = self.blocks(self.pool(grid).permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        grid = self.merge(grid + resize(context, tokens[0].shape[2:]))
        maps = self.unpack(grid)
        for level in reversed(range(self.detail_maps)):
            maps = self.ups[level](self.laterals[level](details[level]) + resize(maps, details[level].shape[2:]))
            maps = self.narrow[level - 1](maps) if level else maps
        return _GAIN * self.token_classifier(grid).float(), _GAIN * self.classifier(maps).float()

    def _embed(self, project: nn.Module, maps: Tensor) -> Tensor:
        # A ViT's tokens differ a hundredfold in length.
        maps = F.layer_norm(channels_last(maps).permute(0, 2, 3, 1), maps.shape[1:2]).permute(0, 3, 1, 2)
        return project(F.dropout2d(maps, self.dropout, self.training))
