"""Running a dense model over overlapping windows."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor


def _starts(length: int, tile: int, stride: int) -> list[int]:
    return [*range(0, length - tile, stride), length - tile]


def _ramp(tile: int, overlap: int, device: torch.device) -> Tensor:
    steps = torch.arange(1, tile + 1, device=device)
    return (torch.minimum(steps, steps.flip(0)) / max(overlap, 1)).clamp_max(1) ** 2


def predict_in_tiles(
    predict: Callable[[Tensor], Tensor],
    images: Tensor,
    size: Sequence[int],
    stride: Sequence[int],
    feather: bool,
) -> Tensor:
    """Average `predict`, (B, C, h, w) -> (B, K, h, w), over windows of images (B, C, H, W).

    With `feather`, a window fades out across its overlap, so that its border leaves no seam.
    """
    height, width = images.shape[2:]
    rows, columns = min(size[0], height), min(size[1], width)
    down = _ramp(rows, size[0] - stride[0] if feather else 0, images.device)
    across = _ramp(columns, size[1] - stride[1] if feather else 0, images.device)
    weight = down[:, None] * across
    total, weights = None, images.new_zeros(height, width)
    for top in _starts(height, rows, min(stride[0], rows)):
        for left in _starts(width, columns, min(stride[1], columns)):
            window = (..., slice(top, top + rows), slice(left, left + columns))
            maps = predict(images[window])
            if total is None:
                total = maps.new_zeros(*maps.shape[:2], height, width)
            total[window] += maps * weight
            weights[window] += weight
    assert total is not None
    return total.div_(weights)
