"""Edge maps as lines one pixel wide, for people to draw with."""

import cv2
import numpy as np

from .nms import suppress_non_maxima
from .thinning import thin_levels

# Fainter ridges are noise, and would join the real ones.
_FAINTEST = 3
_BAND_PIXELS = 1 << 21
_BAND_MARGIN = 32


def thin_lines(edges: np.ndarray, scale: float = 1) -> np.ndarray:
    """uint8 (H, W): the ridges of probabilities (H, W), as bright as they are probable.

    `scale` is the share of this size at which the map was computed. Ridges are found at that size, since enlarging
    flattens their tops and adds false ones along the pixel grid.
    """
    if scale >= 1:
        return _skeleton(edges)
    size = [max(1, round(side * scale)) for side in edges.shape[::-1]]
    return _redraw(_skeleton(cv2.resize(edges, size, interpolation=cv2.INTER_AREA)), edges.shape)


def _skeleton(edges: np.ndarray) -> np.ndarray:
    lines = np.zeros(edges.shape, np.uint8)
    rows = max(_BAND_PIXELS // edges.shape[1], _BAND_MARGIN)
    # In bands, because suppression takes ten times its input's memory.
    for top in range(0, len(edges), rows):
        start = max(0, top - _BAND_MARGIN)
        ridges = cv2.convertScaleAbs(suppress_non_maxima(edges[start : top + rows + _BAND_MARGIN]), alpha=255)
        # Suppression alone leaves the flat top of a wide ridge.
        down, across = thin_levels(ridges, np.array([_FAINTEST]))[0].T
        own = (down + start >= top) & (down + start < top + rows)
        lines[down[own] + start, across[own]] = ridges[down[own], across[own]]
    return lines


def _redraw(lines: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Enlarge uint8 lines (h, w) to `shape`, by joining each pixel to its neighbours."""
    points = np.argwhere(lines)
    numbers = np.full(np.add(lines.shape, 2), -1)
    numbers[tuple(points.T + 1)] = np.arange(len(points))

    def neighbour(down: int, across: int) -> np.ndarray:
        return numbers[points[:, 0] + 1 + down, points[:, 1] + 1 + across]

    # A diagonal beside a corner would close a triangle.
    diagonals = [np.where((neighbour(1, 0) < 0) & (neighbour(0, x) < 0), neighbour(1, x), -1) for x in (-1, 1)]
    others = np.concatenate([neighbour(0, 1), neighbour(1, 0), *diagonals])
    links = np.stack([np.tile(np.arange(len(points)), 4), others], 1)[others >= 0]

    # Each point moves to the mean of its links' middles, which rounds off the pixel grid's steps.
    places, counts = points + 0.5, np.bincount(links.ravel(), minlength=len(points))[:, None]
    for _ in range(2):
        sums = np.zeros_like(places)
        np.add.at(sums, links, places[links].mean(1, keepdims=True))
        places = np.where(counts > 1, sums / counts.clip(1), places)

    segments = (places * np.divide(shape, lines.shape)).astype(np.int32)[:, ::-1][links]
    levels = lines[tuple(points.T)][links].max(1)
    drawn = np.zeros(shape, np.uint8)
    for level in np.unique(levels):
        cv2.polylines(drawn, np.ascontiguousarray(segments[levels == level]), False, int(level))
    return drawn
