"""mmseg's pipelines carry BGR, and pretrained models and people expect RGB."""

from typing import Any

# ImageNet's statistics, which SAM and SAM 2 use too.
RGB_MEAN = (123.675, 116.28, 103.53)
RGB_STD = (58.395, 57.12, 57.375)


def swap_red_and_blue(planes: Any) -> Any:
    """BGR to RGB or back, for an array or tensor (..., C, H, W). Further channels stay in place."""
    return planes[..., [2, 1, 0, *range(3, planes.shape[-3])], :, :]
