"""mmseg's pipelines carry BGR, and pretrained models and people expect RGB."""

from typing import Any


def swap_red_and_blue(planes: Any) -> Any:
    """BGR to RGB or back, for an array or tensor (..., C, H, W). Further channels stay in place."""
    return planes[..., [2, 1, 0, *range(3, planes.shape[-3])], :, :]
