"""From probabilities to a matte: the outline is settled at a low resolution, and detail is added at higher ones."""

import math

from torch import Tensor, nn
from torch.nn import functional as F

from .colours import resize
from .refiner import DETAIL, OUTLINE, MatteRefiner

# The network knows a mask model's errors as they are in photos of about these sizes.
_FEWEST_PIXELS, _MOST_PIXELS = 270_000, 480_000
_LARGEST_STEP = 3
# How far from the mask's outline the network may change it, in cells of 4 pixels.
_REACH = 6
# Opacities this near to 0 or 1 are noise.
_SNAP = 0.02


def resolutions(height: int, width: int) -> list[tuple[int, int]]:
    """The sizes at which a photo is refined, rising by equal factors to its own. A small photo is enlarged."""
    factor = (height * width / _MOST_PIXELS) ** 0.5
    if factor < 1.15:
        zoom = min(max(1, (_FEWEST_PIXELS / (height * width)) ** 0.5), 4)
        return [(round(height * zoom), round(width * zoom))]
    steps = math.ceil(math.log(factor, _LARGEST_STEP))
    scales = [factor ** (step / steps - 1) for step in range(steps + 1)]
    return [(max(1, round(height * scale)), max(1, round(width * scale))) for scale in scales]


def _dilate(maps: Tensor, radius: int) -> Tensor:
    size = 2 * radius + 1
    return F.max_pool2d(F.max_pool2d(maps, (size, 1), 1, (radius, 0)), (1, size), 1, (0, radius))


def _on_rim(rim: Tensor, refined: Tensor, elsewhere: Tensor) -> Tensor:
    alpha = elsewhere + rim * (refined[..., : rim.shape[2], : rim.shape[3]].clamp(0, 1) - elsewhere)
    return ((alpha - _SNAP) / (1 - 2 * _SNAP)).clamp(0, 1)


class MatteCascade(nn.Module):
    """A `MatteRefiner` at each of a photo's `resolutions`.

    `forward` computes every pixel, in operations that ONNX has. `apis.matting.Matting` runs the same two steps
    on the rim alone. They take RGB (B, 3, H, W) and a mask (B, 1, H, W) of any size, both in [0, 1].
    """

    def __init__(self, refiner: MatteRefiner) -> None:
        super().__init__()
        self.refiner = refiner

    def forward(self, images: Tensor, probabilities: Tensor) -> Tensor:
        """uint8 RGB (B, H, W, 3) and probabilities (B, 1, h, w) of any size -> the opacity (B, 1, H, W) in [0, 1]."""
        photo = images.permute(0, 3, 1, 2) / 255
        first, *others = (_shrink(photo, size) for size in resolutions(*photo.shape[2:]))
        alpha = self.outline(first, _shrink(probabilities, first.shape[2:]))
        for image in others:
            alpha = self.detail(image, resize(alpha, image))
        return _shrink(alpha, photo.shape[2:])

    def outline(self, image: Tensor, probabilities: Tensor) -> Tensor:
        """The matte near the outline at a probability of one half. Everything else is solid or clear."""
        solid = (probabilities > 0.5).float()
        inside, outside = (_dilate(F.max_pool2d(side, 4, ceil_mode=True), _REACH) for side in (solid, 1 - solid))
        rim = resize(F.avg_pool2d(inside * outside, 3, 1, 1, count_include_pad=False), image)
        image, prior = self._padded(image), self._padded(probabilities)
        start = resize(self.refiner.half_pass(image, prior).clamp(0, 1), image)
        return _on_rim(rim, self.refiner.refine(image, start, prior, OUTLINE), solid)

    def detail(self, image: Tensor, alpha: Tensor) -> Tensor:
        """An enlarged matte with the photo's detail. It changes only within a few pixels of partial opacity."""
        rim = _dilate(((alpha > 0.01) & (alpha < 0.99)).float(), 3)
        start = self._padded(alpha)
        return _on_rim(rim, self.refiner.refine(self._padded(image), start, start, DETAIL), alpha)

    def _padded(self, maps: Tensor) -> Tensor:
        height, width = maps.shape[2:]
        return F.pad(maps, (0, -width % self.refiner.stride, 0, -height % self.refiner.stride), mode="replicate")


def _shrink(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    """Bilinear resizing after averaging, so that no pixel is skipped."""
    whole = [max(1, have // want) for have, want in zip(maps.shape[2:], size, strict=True)]
    return F.interpolate(F.avg_pool2d(maps, whole), size, mode="bilinear")
