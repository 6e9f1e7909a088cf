"""Averaging a video's maps over time, only where the picture stands still."""

import cv2
import numpy as np

# Frames are compared with this longer side, and blurred, so that little noise is left.
_SIDE = 320
_BLUR = 1.5
# The noise that is left is the median change, within these grey levels: above them, the camera moves.
_NOISE = (0.3, 2.0)
# Between these multiples of the noise, a pixel turns from still to moving. So do those within the reach.
_STILL, _MOVING = 3, 5
_REACH = 6
_MEMORY = 0.85


class MotionDetector:
    """Tells, for each frame in turn, how much of the past each pixel may keep."""

    _average: np.ndarray | None = None

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        """float32 weights (H, W), for a uint8 frame (H, W, 3). They are 0 in the first frame and near any change."""
        height, width = rgb.shape[:2]
        scale = min(1, _SIDE / max(height, width))
        size = max(1, round(width * scale)), max(1, round(height * scale))
        small = cv2.GaussianBlur(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), _BLUR)
        if self._average is None or self._average.shape != small.shape:
            self._average = small
            return np.zeros((height, width), np.float32)
        # Against the average and not the last frame, so that slow movement adds up until it is seen.
        change = np.sqrt(np.square(small - self._average).mean(2))
        change /= np.clip(np.median(change), *_NOISE)
        change = cv2.dilate(change, np.ones((2 * _REACH + 1,) * 2, np.uint8))
        weights = _MEMORY * ((_MOVING - change) / (_MOVING - _STILL)).clip(0, 1)
        self._average = small + weights[..., None] * (self._average - small)
        return cv2.resize(weights, (width, height))


def blend_with_past(current: np.ndarray, past: np.ndarray | None, weights: np.ndarray, reach: int = 0) -> np.ndarray:
    """The running average, float32 (H, W). With a `reach`, it stays among the current values that near: no trails."""
    current = current.astype(np.float32)
    if past is None or past.shape != current.shape:
        return current
    if reach:
        near = np.ones((2 * reach + 1,) * 2, np.uint8)
        past = past.clip(cv2.erode(current, near), cv2.dilate(current, near))
    return current + weights * (past - current)
