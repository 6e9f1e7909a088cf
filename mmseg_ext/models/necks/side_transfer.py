"""SAUGE's side transfer network."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..sam_geometry import restore
from .feature_fuse import FeatureFuseBlock
from .layers import activated, channels_last, conv, resize

DETAIL_WIDTH = 48


def _up(in_channels: int, out_channels: int) -> nn.Sequential:
    return activated(nn.ConvTranspose2d(in_channels, out_channels, 2, stride=2))


class UpBlock(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.up = _up(in_channels, out_channels)
        self.refine = activated(conv(out_channels, out_channels, 3, bias=False))

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.up(maps)
        return maps + self.refine(maps)


@MODELS.register_module()
class SideTransferNetwork(BaseModule):
    """Fuses a backbone's embedding with a shallow and a detailed map, into coarse, medium and fine features.

    Args:
        in_channels: Of the shallow map, the embedding and the detail. The first two are enlarged four times.
        width: A sixteenth of SAM's width in the paper. Each output has a quarter of it.
        detail_hidden: The width of the first convolution on the detail.
        prompts: The prompts of `PromptedSAM`, whose mask embeddings are the detail; 0 for other backbones.
        in_index: Where the three inputs are among the backbone's outputs.
    """

    takes_images = True

    def __init__(
        self,
        in_channels: Sequence[int] = (768, 256, 32),
        width: int = 48,
        detail_hidden: int = 96,
        prompts: int = 64,
        in_index: Sequence[int] = (0, 1, 2),
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        shallow, embedding, detail = in_channels
        self.prompts, self.in_index = prompts, in_index
        if prompts:
            self.per_prompt = activated(conv(detail, 16, 3), conv(16, 3, 3))
            detail = 3 * prompts
        self.shallow = nn.Sequential(UpBlock(shallow, 4 * width), UpBlock(4 * width, width))
        self.embedding = nn.Sequential(UpBlock(embedding, 64), _up(64, width))
        self.detail = activated(conv(detail, detail_hidden, 3), conv(detail_hidden, DETAIL_WIDTH, 3))
        self.fuse_shallow = FeatureFuseBlock(width, width)
        self.fuse_detail = FeatureFuseBlock(width, DETAIL_WIDTH)
        self.coarse, self.medium, self.fine = (
            activated(conv(width, width // 2, 3), conv(width // 2, width // 4, 1)) for _ in range(3)
        )
        self.coarse_gate, self.medium_gate = conv(width // 4, 1, 3), conv(width // 4, 1, 3)

    def forward(self, features: Sequence[Any], images: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """Three maps (B, width / 4, H, W), at the size of `images` or, without them, of the detail."""
        shallow, embedding, detail = (features[index] for index in self.in_index)
        if self.prompts:
            detail = torch.cat([self.per_prompt(chunk).contiguous() for chunk in detail])
            detail = detail.view(len(embedding), -1, *detail.shape[2:])
        detail = self.detail(channels_last(detail))
        shallow = resize(self.shallow(channels_last(shallow)), detail.shape[2:])
        fused = resize(self.embedding(channels_last(embedding)), detail.shape[2:])

        coarse = self.coarse(fused)
        fused = self.fuse_shallow(fused * self.coarse_gate(coarse).sigmoid(), shallow)
        medium = self.medium(fused)
        fused = self.fuse_detail(fused * self.medium_gate(medium).sigmoid(), detail)
        if images is not None:
            size = (images.shape[2], images.shape[3])
            coarse, medium, fused = ((restore if self.prompts else resize)(x, size) for x in (coarse, medium, fused))
        return coarse, medium, self.fine(fused)
