"""The ridges of an edge map: their pixels, and where their crests lie between pixels.

The benchmark's suppression does not serve drawings: it fades the frame, and its orientation merges close lines.
"""

import cv2
import numpy as np

from .bands import row_bands
from .thinning import thin_levels

_BAND_PIXELS = 1 << 20
_BAND_MARGIN = 32
# The blur, in pixels, of the map that gives a ridge's direction, and of the map that gives its crest.
_DIRECTION_BLUR = 1.5
_CREST_BLUR = 0.7
# A pixel this near to its neighbours' height is still on top.
_LEVEL_TOP = 0.99
# How much a ridge may climb along its length, for each unit of its bend across.
_STEEPEST = 3


def at_working_size(edges: np.ndarray, scale: float) -> np.ndarray:
    """Shrink a map (H, W) to the share of its size at which it was computed.

    Enlarging flattens the tops of ridges, and adds false ones along the pixel grid.
    """
    edges = np.asarray(edges, np.float32)
    if scale >= 1:
        return edges
    size = [max(1, round(side * scale)) for side in edges.shape[::-1]]
    return cv2.resize(edges, size, interpolation=cv2.INTER_AREA)


def find_ridges(edges: np.ndarray, faintest: float) -> np.ndarray:
    """uint8 (H, W): the ridges of probabilities (H, W) that reach `faintest`, one pixel wide, as bright as they are."""
    ridges = np.zeros(edges.shape, np.uint8)
    for rows in row_bands(edges.shape, _BAND_PIXELS, _BAND_MARGIN):
        start = max(0, rows.start - _BAND_MARGIN)
        band = edges[start : rows.stop + _BAND_MARGIN]
        pixels = np.argwhere(band >= faintest)
        normals, (before, here, after), climb = _cross_sections(band, pixels)
        # A ridge's flank has no bend, and so seems to be a ridge that runs steeply uphill.
        on_top = (here >= _LEVEL_TOP * np.maximum(before, after)) & (climb <= _STEEPEST * (2 * here - before - after))
        # A map that only rises towards the frame has no ridge along it.
        on_top &= ~(((pixels == 0) | (pixels + 1 == band.shape)) & (np.abs(normals) > 0.8)).any(1)
        tops = np.zeros(band.shape, np.uint8)
        tops[tuple(pixels[on_top].T)] = 1
        # The flat top of a wide ridge is still several pixels wide.
        down, across = thin_levels(tops, np.array([1]))[0].T
        own = (down + start >= rows.start) & (down + start < rows.stop)
        ridges[down[own] + start, across[own]] = np.rint(255 * band[down[own], across[own]]).clip(1, 255)
    return ridges


def crest_points(edges: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """float32 (N, 2): the x and y of the crest at ridges' pixels (N, 2), which are rows and columns.

    It is the top of a parabola across the ridge. A pixel's centre is at a half.
    """
    normals, (before, here, after), _ = _cross_sections(edges, pixels)
    bend = 2 * here - before - after
    steps = np.where(bend > 0, (after - before) / np.maximum(2 * bend, 1e-6), 0).clip(-0.75, 0.75)
    points = (pixels + 0.5 + normals * steps[:, None]).clip(0.25, np.subtract(edges.shape, 0.25))
    return points[:, ::-1].astype(np.float32)


def _cross_sections(edges: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """At pixels (N, 2): the way across the ridge (N, 2), the heights at -1, 0 and 1 that way, and the slope along."""
    wide, narrow = (
        np.pad(cv2.GaussianBlur(edges, (0, 0), blur), 2, "reflect").ravel() for blur in (_DIRECTION_BLUR, _CREST_BLUR)
    )
    row = edges.shape[1] + 4
    places = (pixels[:, 0] + 2) * row + pixels[:, 1] + 2

    def pair(step: int) -> np.ndarray:
        return wide[places + step] + wide[places - step]

    # The direction of the Hessian's lower eigenvalue.
    angles = np.arctan2((pair(row - 1) - pair(row + 1)) / 2, pair(row) - pair(1)) / 2
    normals = np.stack([np.sin(angles), np.cos(angles)], 1)

    down, across = np.abs(normals).T
    rows = np.where(normals[:, 0] < 0, -row, row)  # The cosine is never negative.

    def beside(side: int) -> np.ndarray:
        near, far = places, places + side * rows
        upper, lower = (narrow[at] * (1 - across) + narrow[at + side] * across for at in (near, far))
        return upper * (1 - down) + lower * down

    dy, dx = ((narrow[places + step] - narrow[places - step]) / 2 for step in (row, 1))
    return normals, [beside(-1), narrow[places], beside(1)], np.abs(dy * normals[:, 1] - dx * normals[:, 0])
