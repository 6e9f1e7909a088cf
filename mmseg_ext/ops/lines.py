"""Drawing edge maps and strokes as lines, bright on black."""

from collections.abc import Sequence

import cv2
import numpy as np

from .chains import trace
from .compiled import kernel
from .ridges import at_working_size, find_ridges
from .strokes import place

# Fainter ridges are noise, and would join the real ones.
_FAINTEST = 3 / 255


def thin_lines(edges: np.ndarray, scale: float = 1) -> np.ndarray:
    """uint8 (H, W): the ridges of probabilities (H, W), one pixel wide and as bright as they are probable.

    `scale` is the share of this size at which the map was computed.
    """
    working = at_working_size(edges, scale)
    ridges = find_ridges(working, _FAINTEST)
    if ridges.shape == edges.shape:
        return ridges
    chains = trace(ridges)
    pairs = np.delete(np.arange(len(chains.pixels)), chains.ends[:, 1])[:, None] + (0, 1)
    segments = place(chains, working, edges.shape).astype(np.int32)[pairs]
    levels = chains.along(ridges)[pairs].max(1)
    drawn = np.zeros(edges.shape, np.uint8)
    for level in np.unique(levels):
        cv2.polylines(drawn, segments[levels == level], False, int(level))
    return drawn


def draw_strokes(strokes: Sequence[np.ndarray], shape: Sequence[int], width: float) -> np.ndarray:
    """uint8 `shape`: polylines (N, 2) of x and y, with round ends and antialiased rims. Up to width 1, no grey."""
    drawn = np.zeros(shape, np.uint8)
    if width <= 1:
        # Without the points in between, which would double the pixels at each step of a slope.
        corners = [cv2.approxPolyDP(stroke, 0.3, False).astype(np.int32) for stroke in strokes]
        return cv2.polylines(drawn, corners, False, 255)
    for stroke in strokes:
        _draw_polyline(drawn, stroke, width / 2)
    return drawn


@kernel
def _draw_polyline(drawn: np.ndarray, points: np.ndarray, radius: float) -> None:
    """OpenCV's antialiased lines have only whole widths, and are wider than asked."""
    reach = radius + 0.5
    for index in range(len(points) - 1):
        x0, y0 = points[index, 0] - 0.5, points[index, 1] - 0.5
        dx, dy = points[index + 1, 0] - points[index, 0], points[index + 1, 1] - points[index, 1]
        inverse = 1 / max(dx * dx + dy * dy, 1e-9)
        left, right = max(0, int(x0 + min(dx, 0) - reach)), min(drawn.shape[1], int(x0 + max(dx, 0) + reach) + 1)
        top, bottom = max(0, int(y0 + min(dy, 0) - reach)), min(drawn.shape[0], int(y0 + max(dy, 0) + reach) + 1)
        for y in range(top, bottom):
            for x in range(left, right):
                if drawn[y, x] < 255:
                    along = min(max(((x - x0) * dx + (y - y0) * dy) * inverse, 0), 1)
                    cover = reach - np.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2)
                    drawn[y, x] = max(drawn[y, x], int(255 * min(cover, 1) + 0.5))
