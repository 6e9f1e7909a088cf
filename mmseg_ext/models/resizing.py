"""Bilinear resizing of maps that does not skip pixels when it shrinks."""

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor


def resize(maps: Tensor, size: Sequence[int]) -> Tensor:
    """(B, C, h, w) -> (B, C, *size)."""
    if tuple(maps.shape[2:]) == tuple(size):
        return maps
    if size[0] >= maps.shape[2] and size[1] >= maps.shape[3]:
        return F.interpolate(maps, tuple(size), mode="bilinear")
    # Older torch has no antialiasing on Apple's MPS.
    source = maps.cpu() if maps.is_mps else maps
    return F.interpolate(source, tuple(size), mode="bilinear", antialias=True).to(maps.device)
