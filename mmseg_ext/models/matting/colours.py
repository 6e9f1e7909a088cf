"""What the local colours say about each pixel's opacity. Nothing here is trained.

A small network would spend most of its training on finding these for itself.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

CHANNELS = 14
_CELL = 4


def colour_features(image: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Features (B, CHANNELS, H, W), and the opacity (B, 1, H, W) that a mix of the two local colours suggests.

    `image` (B, 3, H, W) and `mask` (B, 1, H, W) are in [0, 1], and their sides are multiples of 8.
    """
    image = image - 0.5
    halved = F.avg_pool2d(torch.cat([image, mask], 1).contiguous(memory_format=torch.channels_last), 2)
    layers = resize(_layer_colours(F.avg_pool2d(halved, _CELL // 2)), image).contiguous()
    front, back = layers[:, :3], layers[:, 3:]
    step, from_back = front - back, image - back
    contrast = _dot(step, step)
    share = ((_dot(from_back, step) + 1e-3 * mask) / (contrast + 1e-3)).clamp(-0.5, 1.5)
    gain = 1.5 * (contrast + 0.02).rsqrt()
    fits = [resize(fit, image).contiguous() for fit in _linear_fits(halved)]
    fitted = [(_dot(fit[:, :3], image) + fit[:, 3:]).clamp(-0.5, 1.5) for fit in fits]
    features = [2 * image, (image - front) * gain, from_back * gain, 0.25 * gain - 1]
    return torch.cat([*features, 2 * torch.cat([mask, share, *fitted], 1) - 1], 1), share


def resize(maps: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(maps, like.shape[2:], mode="bilinear")


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)


def _blur(maps: Tensor) -> Tensor:
    return F.avg_pool2d(F.pad(maps, (1, 1, 1, 1), mode="replicate"), 3, 1)


def _halve(maps: Tensor) -> Tensor:
    return F.interpolate(maps, [(side + 1) // 2 for side in maps.shape[2:]], mode="bilinear")


def _layer_colours(cells: Tensor) -> Tensor:
    """Colours and mask (B, 4, h, w) -> the nearest sure colours of the object and the background, (B, 6, h, w)."""
    colours, mask = cells[:, :3], cells[:, 3:]
    around = _blur(mask)
    sums = []
    for own, near in ((mask, around), (1 - mask, 1 - around)):
        # A thin part has no pixel that is far from the rim.
        weight = (own * near) ** 6 + 1e-3 * own**2 + 1e-9
        sums += [colours * weight, weight]
    levels = [_blur(torch.cat(sums, 1))]
    for _ in range(3):
        levels.append(_blur(_halve(levels[-1])))
    total = levels.pop()
    for level in reversed(levels):
        total = level + 0.2 * resize(total, level)
    return torch.cat([total[:, :3] / total[:, 3:4], total[:, 4:7] / total[:, 7:]], 1)


def _linear_fits(pixels: Tensor) -> list[Tensor]:
    """The mask as a linear function of colour, as in the guided filter (He et al.), in a small and a large window.

    Colours and mask (B, 4, h, w) -> twice three slopes and an offset, (B, 4, h', w'). Sure pixels count most.
    """
    pixels = pixels.contiguous()
    weight = (2 * pixels[:, 3:] - 1) ** 2 + 0.05
    weighted = pixels * weight
    products = [weighted[:, i : i + 1] * pixels[:, i:] for i in range(3)]
    moments = torch.cat([weight, weighted, *products], 1).contiguous(memory_format=torch.channels_last)
    near = _blur(F.avg_pool2d(moments, 4))
    return [_regress(near), _regress(_blur(_halve(near)))]


def _regress(moments: Tensor, ridge: float = 2e-4) -> Tensor:
    """Ridge regression by Gaussian elimination, written out because ONNX has no solver."""
    means = (moments[:, 1:] / moments[:, :1]).contiguous().split(1, 1)
    pairs = [(i, j) for i in range(3) for j in range(i, 4)]
    rr, rg, rb, rm, gg, gb, gm, bb, bm = (
        product - means[i] * means[j] + ridge * (i == j) for product, (i, j) in zip(means[4:], pairs, strict=True)
    )
    g_on_r, b_on_r = rg / rr, rb / rr
    gg, gb, gm = gg - g_on_r * rg, gb - g_on_r * rb, gm - g_on_r * rm
    blue = (bm - b_on_r * rm - gb / gg * gm) / (bb - b_on_r * rb - gb / gg * gb)
    green = (gm - gb * blue) / gg
    red = rm / rr - g_on_r * green - b_on_r * blue
    return torch.cat([red, green, blue, means[3] - red * means[0] - green * means[1] - blue * means[2]], 1)
