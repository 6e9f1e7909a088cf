"""Where the masks that SAM's automatic generator would keep have their outlines."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..sam_geometry import restore

MIN_IOU, MIN_STABILITY, BOX_OVERLAP = 0.88, 0.95, 0.7


def _outline(masks: Tensor) -> Tensor:
    """Where the zero-padded Sobel response of masks (N, H, W) is not zero."""
    x = F.pad(masks.to(torch.int8), (1, 1, 1, 1))
    across, down = x[:, :, 2:] - x[:, :, :-2], x[:, 2:] - x[:, :-2]
    across = across[:, 2:] + 2 * across[:, 1:-1] + across[:, :-2]
    down = down[:, :, 2:] + 2 * down[:, :, 1:-1] + down[:, :, :-2]
    return (across != 0) | (down != 0)


def count_mask_edges(logits: Tensor, ious: Tensor, size: tuple[int, int]) -> Tensor:
    """From mask logits (N, S, S) and predicted IoUs (N,), the kept outlines through each pixel: uint8 (H, W)."""
    from segment_anything.utils.amg import batched_mask_to_box, calculate_stability_score
    from torchvision.ops import nms

    confident = ious > MIN_IOU
    logits, ious = restore(logits[None, confident], size)[0].contiguous(), ious[confident].float()
    stable = calculate_stability_score(logits, mask_threshold=0, threshold_offset=1) >= MIN_STABILITY
    masks = (logits > 0)[stable]
    kept = nms(batched_mask_to_box(masks).float(), ious[stable], BOX_OVERLAP)
    return _outline(masks[kept]).sum(0, dtype=torch.uint8)
