"""What goes behind a cut-out, and where it is cropped."""

import math
import re

import cv2
import numpy as np

from ..errors import InputError

Box = tuple[int, int, int, int]
# A blurred background is made with this longer side, and this deviation: 1.5% of the picture.
_BLUR_SIDE = 512
_BLUR_SIGMA = 7.5


def parse_margin(margin: float | str) -> tuple[float, bool]:
    """The number in 20 or "10%", and whether it is a percentage."""
    if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)(%?)", str(margin))):
        raise InputError(f"The margin must be a number of pixels or a percentage, such as 20 or 10%, not {margin!r}.")
    return float(found[1]), bool(found[2])


def object_box(alpha: np.ndarray, margin: float | str = 0) -> Box:
    """(left, top, right, bottom) around all that is visible in uint8 (H, W). The margin ends at the picture's edge."""
    amount, relative = parse_margin(margin)
    left, top, width, height = cv2.boundingRect(alpha)
    if not width:
        raise InputError("No object was found, so there is nothing to crop to: choose one with a point or a box.")
    reach = round(amount / 100 * max(width, height) if relative else amount)
    right, bottom = min(left + width + reach, alpha.shape[1]), min(top + height + reach, alpha.shape[0])
    return max(left - reach, 0), max(top - reach, 0), right, bottom


def blur_background(rgb: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """A small blurred copy, uint8 (h, w, 3), of what surrounds the object. Blurred too, that would make a halo."""
    scale = _BLUR_SIDE / max(alpha.shape)
    size = [math.ceil(side * scale) for side in alpha.shape[::-1]]
    colours, opacity = (cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in (rgb, alpha))
    weight = (1 - opacity / np.float32(255)) ** 4 + np.float32(1e-4)
    sums = cv2.GaussianBlur(np.dstack([colours * weight[..., None], weight]), (0, 0), _BLUR_SIGMA)
    return np.rint(sums[..., :3] / sums[..., 3:]).clip(0, 255).astype(np.uint8)
