"""A small network that redraws an edge model's maps on the photo's own pixels, and widens their range."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import InputError
from .layers import channels_last, conv, resize
from .pyramid_side import TopDownDecoder

Resample = Callable[[Tensor], Tensor]
# Zero padding leaves a faint line this many pixels deep along the border of the head's maps.
BORDER = 3
FEATURE_CHANNELS = 8
_HEAD_SHARE = 0.7


def _local_contrast(images: Tensor) -> Tensor:
    """(B, 3, H, W) -> (B, 4, H, W): the high-pass colours and the gradient's magnitude, compressed to (-1, 1)."""
    padded = F.pad(images, (1, 1, 1, 1), mode="replicate")
    rows = padded[:, :, :-2] + padded[:, :, 1:-1] + padded[:, :, 2:]
    columns = padded[..., :-2] + padded[..., 1:-1] + padded[..., 2:]
    high_pass = 9 * images - (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:])
    squares = (rows[..., 2:] - rows[..., :-2]).square() + (columns[:, :, 2:] - columns[:, :, :-2]).square()
    return F.softsign(torch.cat([high_pass, squares.sum(1, keepdim=True).sqrt() / 3], 1))


@MODELS.register_module()
class EdgeRefiner(nn.Module):
    """Gives new coarse, medium, fine and final logits, at a size that may exceed what the backbone saw.

    A two-level U-Net reads the head's logits, the first three levels of the pyramid and the photo's local contrast.
    The coarse map is the medium one less what the last three levels take for no main outline, so the two are nested.

    Args:
        in_channels: Of the pyramid's four levels, finest first.
        width: Of the layers at the photo's size.
        pyramid_width: Of the layers that read the pyramid.
        shift: The head's maps are moved down by this part of a pixel. BSDS500's labels lie above the true edges, and
            so do the maps of a head that learnt them from upright photos.
        head_coarse: A gain and an offset that bring the head's coarse logits to full contrast. They are then mixed into
            the refiner's own, which has learnt from far fewer photos.
        dropout: The share of the backbone's channels dropped in training.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        width: int = 16,
        pyramid_width: int = 32,
        shift: float = 0,
        head_coarse: Sequence[float] | None = None,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        if len(in_channels) != 4:
            raise InputError(f"EdgeRefiner reads four levels: give their in_channels, not {list(in_channels)}.")
        self.shift, self.head_coarse = shift, head_coarse
        deep = (pyramid_width, pyramid_width)
        self.detail = TopDownDecoder(in_channels[:3], (3 * pyramid_width // 4, *deep), FEATURE_CHANNELS, dropout)
        self.objects = TopDownDecoder(in_channels[1:], (pyramid_width // 2, *deep), 1, dropout)
        self.stem = nn.Sequential(conv(8 + FEATURE_CHANNELS, width, 3), nn.ReLU(True))
        self.half_size = nn.Sequential(
            nn.Conv2d(width, 2 * width, 4, stride=2, padding=1),
            nn.ReLU(True),
            conv(2 * width, 2 * width, 3),
            nn.ReLU(True),
            conv(2 * width, 2 * width, 3),
            nn.ReLU(True),
            conv(2 * width, width, 1),
        )
        self.merge = nn.Sequential(nn.ReLU(True), conv(width, width, 3), nn.ReLU(True))
        self.output, self.skip = conv(width, 3, 3), conv(4, 4, 1)
        self._initialise()

    @torch.no_grad()
    def _initialise(self) -> None:
        for layer in (*self.stem, *self.half_size, *self.merge):
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        self.output.weight.zero_()
        # Four equal filters before each pixel shuffle, or lines would start out, and long remain, beaded.
        for up in (*self.detail.ups, *self.objects.ups):
            for tensor in up.parameters():
                tensor.copy_(tensor[::4].repeat_interleave(4, 0))
        # The maps start from the head's final one. The first row is how much the coarse map is lowered by.
        self.skip.weight[..., 0, 0] = torch.tensor([[-1, 0, 0, 1], [0, 0, 0, 1.3], [0, 0, 0, 0.6], [0, 0, 0, 1.3]])
        self.get_parameter("skip.bias").copy_(torch.tensor([-2.0, -1, -1, -1]))

    def align(self, logits: Tensor) -> Tensor:
        """The head's logits (B, 4, h, w), without their line along the border and their vertical bias."""
        border = BORDER if min(logits.shape[2:]) > 2 * BORDER else 0
        inner = logits[:, :, border:-border, border:-border] if border else logits
        padded = F.pad(inner, (border, border, border + 1, border), mode="replicate")
        return torch.lerp(padded[:, :, 1:], padded[:, :, :-1], self.shift)

    def draw(self, images: Tensor, logits: Tensor, features: Sequence[Tensor], resample: Resample) -> Tensor:
        """Images (B, 3, H, W) and aligned logits (B, 4, H, W). `resample` brings the pyramid's maps to those pixels."""
        detail = resample(self.detail.decode(features[:3]))
        objects = resample(F.avg_pool2d(self.objects.decode(features[1:]), 3, 1, 1, count_include_pad=False))
        maps = self.stem(channels_last(torch.cat([_local_contrast(images[:, :3]), logits / 4, detail], 1)))
        context = resize(self.half_size(maps), maps.shape[2:]) if min(maps.shape[2:]) > 1 else torch.zeros_like(maps)
        maps = self.merge(context.add_(maps))
        # Rounded logits would give flat ridges, which non-maximum suppression cannot thin.
        with torch.autocast(maps.device.type, enabled=False):
            skipped = self.skip(logits)
            # The rate that suits the other layers would move the logits too slowly.
            rest = skipped[:, 1:] + 4 * self.output(maps.float())
            coarse = rest[:, :1].detach() - F.softplus(skipped[:, :1] + 4 * objects.float())
        return torch.cat([coarse, rest], 1)

    def forward(self, images: Tensor, logits: Tensor, features: Sequence[Tensor]) -> Tensor:
        """Images (B, 3, H, W), with the logits (B, 4, h, w) and pyramid of a smaller copy -> logits (B, 4, H, W)."""
        size, logits = images.shape[2:], self.align(logits)
        if logits.shape[2:] != size:
            logits = F.interpolate(logits, size, mode="bicubic")
        drawn = self.draw(images, logits, features, lambda maps: resize(maps, size))
        if self.head_coarse is None:
            return drawn
        gain, offset = self.head_coarse
        coarse = torch.lerp(drawn[:, :1], gain * logits[:, :1] + offset, _HEAD_SHARE)
        return torch.cat([torch.minimum(coarse, drawn[:, 1:2].detach()), drawn[:, 1:]], 1)
