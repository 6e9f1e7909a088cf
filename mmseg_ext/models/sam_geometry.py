"""SAM's way onto its square canvas, and back."""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops.channels import RGB_MEAN, RGB_STD


def fitted_size(size: tuple[int, int], canvas: int) -> tuple[int, int]:
    """The part of the canvas that an image of this height and width covers."""
    height, width = (max(1, int(int(side) * (canvas / int(max(size))) + 0.5)) for side in size)
    return height, width


def to_canvas(images: Tensor, canvas: int) -> Tensor:
    """Resize normalised images (B, 3, H, W) as Pillow resizes their bytes, and pad to (B, 3, canvas, canvas)."""
    mean, std = (images.new_tensor(values).view(3, 1, 1) for values in (RGB_MEAN, RGB_STD))
    height, width = fitted_size((images.shape[2], images.shape[3]), canvas)
    # Pillow rounds after each of its two passes. Doubles, which Apple's MPS lacks, keep near-ties on one side.
    pixels = (images * std + mean).round()
    pixels = (pixels.cpu() if images.is_mps else pixels).double()
    for size in ((images.shape[2], width), (height, width)):
        pixels = F.interpolate(pixels, size, mode="bilinear", antialias=True).add_(0.5).floor_()
    return F.pad((pixels.float().to(images.device) - mean) / std, (0, canvas - width, 0, canvas - height))


@lru_cache(maxsize=64)
def _restore_matrix(source: int, canvas: int, covered: int, target: int, device: torch.device) -> Tensor:
    """(target, n): up to the canvas, crop and resize, along one axis. Only the first n sources matter."""
    with torch.inference_mode(False):
        matrix = F.interpolate(torch.eye(source)[None], canvas, mode="linear")[..., :covered]
        matrix = F.interpolate(matrix, target, mode="linear")[0]
        return matrix[: int(matrix.any(1).nonzero().max()) + 1].T.contiguous().to(device)


def restore(maps: Tensor, size: tuple[int, int]) -> Tensor:
    """Take maps (B, C, S, S), at a quarter of the canvas, to the image's size (B, C, H, W)."""
    side = int(maps.shape[-1])
    size = (int(size[0]), int(size[1]))  # A tracer gives tensors.
    rows, columns = (
        _restore_matrix(side, 4 * side, covered, target, maps.device)
        for covered, target in zip(fitted_size(size, 4 * side), size, strict=True)
    )
    maps = maps[:, :, : rows.shape[1], : columns.shape[1]].permute(0, 2, 3, 1)
    # Rounding here would show as steps along edges.
    with torch.autocast(maps.device.type, enabled=False):
        wide = columns @ maps.float()
        return (rows @ wide.flatten(2)).unflatten(2, wide.shape[2:]).permute(0, 3, 1, 2)
