"""BED-SAM2's fourth input channel, in each variant that the paper tests.

Depth is an (H, W) array in any unit: bytes, or numbers with NaN for holes.
"""

from collections.abc import Callable
from functools import reduce

import cv2
import numpy as np


def unit_depth(depth: np.ndarray) -> np.ndarray:
    """Stretch depth to float32 in [0, 1] and fill its holes. Flat depth gives zeros."""
    low, high = float(np.fmin.reduce(depth, axis=None)), float(np.fmax.reduce(depth, axis=None))
    if not low < high:
        return np.zeros(depth.shape, np.float32)
    unit = np.subtract(depth, low, dtype=np.float32)
    unit /= high - low
    return _fill_holes(unit)


def _fill_holes(depth: np.ndarray) -> np.ndarray:
    """Diffuse depth into the holes, coarse to fine. Copying the nearest value would leave a seam on a slope."""
    holes = np.isnan(depth)
    if not holes.any():
        return depth
    height, width = depth.shape
    known = (~holes).view(np.uint8)
    total, weight = (
        cv2.resize(plane, ((width + 1) // 2, (height + 1) // 2), interpolation=cv2.INTER_AREA)
        for plane in (cv2.copyTo(depth, known), known.astype(np.float32))
    )
    with np.errstate(invalid="ignore"):
        filled = cv2.resize(_fill_holes(total / weight), (width, height))
    for _ in range(4):
        filled = cv2.blur(cv2.copyTo(depth, known, filled), (3, 3))
    return cv2.copyTo(depth, known, filled)


def _sobel(plane: np.ndarray) -> np.ndarray:
    return cv2.magnitude(cv2.Sobel(plane, cv2.CV_32F, 1, 0), cv2.Sobel(plane, cv2.CV_32F, 0, 1))


def _peak_at_one(edges: np.ndarray) -> np.ndarray:
    return edges / (edges.max() or 1)


def _edges(depth: np.ndarray) -> np.ndarray:
    return _peak_at_one(_sobel(unit_depth(depth)))


def _centred_edges(depth: np.ndarray) -> np.ndarray:
    return _peak_at_one(_sobel(np.abs(unit_depth(depth) - 0.5)))


def _cumulative(depth: np.ndarray) -> np.ndarray:
    # Half of equation 5, in which D and 1 - D have the same edges, and D' is 2 |D - 0.5|.
    unit = unit_depth(depth)
    return _peak_at_one(_sobel(unit) + _sobel(np.abs(unit - 0.5)))


def _multiscale_edges(levels: np.ndarray) -> np.ndarray:
    largest = min(max(int(0.08 * max(levels.shape)) | 1, 5), 151)
    sizes = sorted({int(size) | 1 for size in np.geomspace(5, largest, 6)})
    # Blurring a constant other than 0 leaves rounding noise, which would be stretched into edges.
    plane = np.subtract(levels, levels.min(), dtype=np.float32)
    return _peak_at_one(reduce(cv2.add, (_sobel(cv2.GaussianBlur(plane, (k, k), k / 6)) for k in sizes)))


def _released(depth: np.ndarray) -> np.ndarray:
    """The authors' program: the stronger of the multi-scale edges of the bytes and of the centred bytes."""
    if depth.dtype != np.uint8:
        depth = cv2.convertScaleAbs(unit_depth(depth), alpha=255)
    centred = cv2.LUT(depth, (np.abs(np.arange(256) - 127) * 255 / 128).astype(np.uint8))
    return np.floor(np.maximum(_multiscale_edges(depth), _multiscale_edges(centred)) * 255) / 255


KINDS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "raw": unit_depth,
    "edges": _edges,
    "inverted_edges": _edges,
    "centred_edges": _centred_edges,
    "cumulative": _cumulative,
    "released": _released,
}


def structure_map(depth: np.ndarray, kind: str = "cumulative") -> np.ndarray:
    """The uint8 (H, W) map of one of `KINDS`, at the depth's own resolution."""
    return cv2.convertScaleAbs(KINDS[kind](depth), alpha=255)
