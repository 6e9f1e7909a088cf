"""The colours of an object and of its background, also where one hides the other."""

import cv2
import numpy as np


def spread_colours(colours: np.ndarray, weight: np.ndarray, blur: float = 0) -> np.ndarray:
    """At each pixel, the mean of the nearest colours (H, W, 3) that have any weight (H, W). All are float32.

    `blur`, in pixels, also smooths the colours that have weight of their own.
    """
    weight = weight + np.float32(1e-12)
    sums = cv2.merge([colours * weight[..., None], weight])
    levels = [cv2.GaussianBlur(sums, (0, 0), blur) if blur else sums]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    total = levels.pop()
    for level in reversed(levels):
        total = cv2.scaleAdd(cv2.pyrUp(total, dstsize=level.shape[1::-1]), 0.1, level)
    return total[..., :3] / total[..., 3:]


def object_colours(image: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """The object's colours, uint8 (H, W, 3), from a uint8 photo and its true matte (H, W), continued outwards."""
    colours, opacity = image.astype(np.float32), alpha / np.float32(255)
    front, back = (spread_colours(colours, sureness**12) for sureness in (opacity, 1 - opacity))
    opacity = opacity[..., None]
    return np.rint(front + opacity * (colours - back - opacity * (front - back))).clip(0, 255).astype(np.uint8)
