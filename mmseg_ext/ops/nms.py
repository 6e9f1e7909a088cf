"""Non-maximum suppression across edges, as the Structured Edges toolbox defines it."""

import cv2
import numpy as np
from numba import njit

from .compiled import kernel

MARGIN = 1.01
FADED_BORDER = 5


def suppress_non_maxima(edges: np.ndarray, smooth: bool = True, reach: int = 1) -> np.ndarray:
    """Keep the ridges of a float edge map (H, W), and fade its border: float32 (H, W).

    The map is slightly smoothed first if `smooth`. A ridge is no lower than the `reach` pixels on either side.
    """
    edges = np.ascontiguousarray(edges, np.float32)
    edges = _smooth(edges, radius=1) if smooth else edges
    height, width = edges.shape
    if min(height, width) < 2:  # too narrow to have an orientation
        return edges
    dy, dx = np.gradient(_smooth(edges, radius=4))
    dyy, dxy = np.gradient(dy)
    ridges = _keep_ridges(edges, np.gradient(dx, axis=1), dxy, dyy, reach)
    border = min(FADED_BORDER, height // 2, width // 2)
    return ridges * _fade(height, border)[:, None] * _fade(width, border)


def _smooth(image: np.ndarray, radius: int) -> np.ndarray:
    triangle = np.bartlett(2 * radius + 3)[1:-1] / (radius + 1)
    return cv2.sepFilter2D(image, -1, triangle, triangle, borderType=cv2.BORDER_REFLECT)


def _fade(length: int, border: int) -> np.ndarray:
    steps = np.arange(length, dtype=np.float32)
    return np.minimum(np.minimum(steps, steps[::-1]) / border, 1)


@kernel
def _keep_ridges(edges: np.ndarray, dxx: np.ndarray, dxy: np.ndarray, dyy: np.ndarray, reach: int) -> np.ndarray:
    ridges = np.zeros_like(edges)
    for y in range(edges.shape[0]):
        for x in range(edges.shape[1]):
            if edges[y, x] == 0:
                continue
            # The normal, up to its sign, which does not matter as both sides are sampled.
            across, down = dxx[y, x] + 1e-5, np.float64(dyy[y, x] * np.sign(-dxy[y, x]))
            length = np.sqrt(across * across + down * down)
            across, down = across / length, down / length
            rival = 0.0
            for step in range(1, reach + 1):
                dy, dx = step * down, step * across
                rival = max(rival, _sample(edges, y + dy, x + dx), _sample(edges, y - dy, x - dx))
            if MARGIN * edges[y, x] >= rival:
                ridges[y, x] = edges[y, x]
    return ridges


@njit(inline="always")
def _sample(image: np.ndarray, y: float, x: float) -> float:
    y, x = min(max(0.0, y), image.shape[0] - 1.001), min(max(0.0, x), image.shape[1] - 1.001)
    row, column = int(y), int(x)
    down, across = y - row, x - column
    upper = image[row, column] * (1 - across) + image[row, column + 1] * across
    lower = image[row + 1, column] * (1 - across) + image[row + 1, column + 1] * across
    return upper * (1 - down) + lower * down
