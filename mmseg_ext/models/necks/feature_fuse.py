"""SAUGE's feature fuse block: attention across channels, then a gated feed-forward network."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .layers import ChannelNorm, conv

HEADS, DROPOUT, EXPANSION = 2, 0.1, 2.66


def _pointwise_depthwise(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(
        conv(in_channels, out_channels, 1, bias=False),
        conv(out_channels, out_channels, 3, bias=False, groups=out_channels),
    )


def _halves(layers: nn.Sequential, maps: Tensor) -> list[Tensor]:
    """`layers(maps).chunk(2, 1)`, with each half computed apart so that it is dense in memory."""
    halves = zip(layers[0].weight.chunk(2), layers[1].weight.chunk(2), strict=True)  # type: ignore[operator]
    return [F.conv2d(F.conv2d(maps, point), depth, padding=1, groups=len(depth)) for point, depth in halves]


class ChannelAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.temperature = nn.Parameter(torch.ones(HEADS, 1, 1))
        self.kv = _pointwise_depthwise(channels, 2 * channels)
        self.q = _pointwise_depthwise(channels, channels)
        self.project_out = conv(channels, channels, 1, bias=False)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, maps: Tensor, guide: Tensor) -> Tensor:
        key, value = (half.flatten(2) for half in _halves(self.kv, maps))
        query = self.q(guide).flatten(2)
        # All heads share one product, and the lengths divide its small result instead of the maps.
        query_length, key_length = ((x * x).sum(2).clamp_min(1e-24).sqrt() for x in (query.float(), key.float()))
        cosines = (query @ key.mT) / (query_length[:, :, None] * key_length[:, None])
        head = torch.arange(maps.shape[1], device=maps.device) // (maps.shape[1] // HEADS)
        scores = (cosines * self.temperature[head, 0]).masked_fill(head[:, None] != head, -torch.inf)
        mixing = self.project_out.weight.flatten(1) @ self.dropout(scores.softmax(-1))
        return self.dropout((value.mT @ mixing.mT).mT.unflatten(2, maps.shape[2:]))


class GatedFeedForward(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = int(channels * EXPANSION)
        self.expand = _pointwise_depthwise(channels, 2 * hidden)
        self.project_out = conv(hidden, channels, 1, bias=False)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, maps: Tensor) -> Tensor:
        gate, values = _halves(self.expand, maps)
        return self.dropout(self.project_out(F.gelu(gate) * values))


class FeatureFuseBlock(nn.Module):
    """Remixes the channels of `maps` (B, C, H, W) as `guide` (B, guide_channels, H, W) asks."""

    def __init__(self, channels: int, guide_channels: int) -> None:
        super().__init__()
        self.project_guide = conv(guide_channels, channels, 1)
        self.norm1, self.norm2 = ChannelNorm(channels), ChannelNorm(channels)
        self.attn = ChannelAttention(channels)
        self.ffn = GatedFeedForward(channels)

    def forward(self, maps: Tensor, guide: Tensor) -> Tensor:
        maps = self.norm1(maps)
        maps = maps + self.attn(maps, self.norm1(self.project_guide(guide)))
        return maps + self.ffn(self.norm2(maps))
