"""A light side network for any feature pyramid."""

from collections.abc import Sequence

from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from .layers import ChannelNorm, channels_last, conv, resize


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(conv(channels, channels, 3), nn.GELU(), conv(channels, channels, 3))

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.layers(maps)


def _up(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(conv(in_channels, 4 * out_channels, 1), nn.PixelShuffle(2))


class TopDownDecoder(BaseModule):
    """Merges a pyramid, finest level first, into one map of twice the finest level's size."""

    def __init__(
        self,
        in_channels: Sequence[int],
        widths: Sequence[int],
        out_channels: int,
        dropout: float,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.laterals = nn.ModuleList(
            nn.Sequential(ChannelNorm(channels), nn.Dropout2d(dropout), conv(channels, width, 1))
            for channels, width in zip(in_channels, widths, strict=True)
        )
        self.blocks = nn.ModuleList(_Residual(width) for width in widths)
        self.ups = nn.ModuleList(_up(*pair) for pair in zip(widths, (out_channels, *widths), strict=False))

    def decode(self, features: Sequence[Tensor]) -> Tensor:
        maps = None
        for level in reversed(range(len(features))):
            lateral = self.laterals[level](features[level])
            maps = lateral if maps is None else lateral + resize(maps, lateral.shape[2:])
            maps = self.ups[level](self.blocks[level](maps))
        assert maps is not None
        return maps


@MODELS.register_module()
class PyramidSideNetwork(TopDownDecoder):
    """Decodes a pyramid from the top down, then places the edges with the image's own pixels.

    No layer pools statistics over the image, so crops, tiles and whole images are treated alike.

    Args:
        in_channels: Of the pyramid's levels, finest first, each half the size of the one before.
        widths: Of the decoder at each level.
        pixel_width: Of the layers at the image's size. With 0 there are none, and the maps are of half that size.
        out_channels: Of each of the coarse, medium and fine features.
        dropout: The share of the backbone's channels dropped in training.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        widths: Sequence[int] = (32, 64, 96, 96),
        pixel_width: int = 16,
        out_channels: int = 4,
        dropout: float = 0.1,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(in_channels, widths, pixel_width or 3 * out_channels, dropout, init_cfg)
        self.takes_images = bool(pixel_width)
        if pixel_width:
            self.pixels = conv(3, pixel_width, 3)
            self.refine = nn.Sequential(nn.GELU(), conv(pixel_width, pixel_width, 3), nn.GELU())
            self.sides = conv(pixel_width, 3 * out_channels, 3)

    def forward(self, features: Sequence[Tensor], images: Tensor | None = None) -> tuple[Tensor, ...]:
        """Three maps (B, out_channels, H, W) for images (B, 3, H, W)."""
        if images is None:
            return self.decode(features).chunk(3, 1)
        pixels = self.pixels(channels_last(images[:, :3]))
        return self.sides(self.refine(pixels + resize(self.decode(features), pixels.shape[2:]))).chunk(3, 1)
