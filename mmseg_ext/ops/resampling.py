"""Bilinear resizing that does not skip pixels when it shrinks, as Pillow's, at OpenCV's speed."""

import numpy as np


def resize_bilinear(array: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize a uint8 or float32 array, (H, W) or (H, W, C), to `size`, which is (height, width)."""
    if array.shape[:2] == size:
        return array
    import torch  # Here, so that commands without a model start at once.

    planes = torch.from_numpy(np.require(np.atleast_3d(array), requirements=("C", "W")))[None].permute(0, 3, 1, 2)
    resized = torch.nn.functional.interpolate(planes, size, mode="bilinear", antialias=True)
    return resized.permute(0, 2, 3, 1).numpy().reshape(*size, *array.shape[2:])
