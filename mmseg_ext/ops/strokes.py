"""An edge map as strokes, each of which is wholly there or absent.

Lengths are in pixels of the size at which the map was computed. The constants were chosen on BSDS500's `val`.
"""

import cv2
import numpy as np

from .chains import Chains, close_gaps, trace
from .ridges import at_working_size, crest_points, find_ridges

# As shares of the threshold: how faint a ridge may become, and how strong a stroke between two others must be.
_FLOOR = 0.7
_LINK = 0.85
_GAP = 5
_SPUR = 2
_SPECK = 12
_SMOOTHING_PASSES = 4


def find_strokes(edges: np.ndarray, threshold: float, scale: float = 1) -> list[np.ndarray]:
    """Polylines, float32 (N, 2) of x and y, along the ridges of probabilities (H, W) whose mean reaches `threshold`.

    Each runs from an end or junction to the next. `scale` is the share of this size at which the map was computed.
    """
    working = at_working_size(edges, scale)
    chains = _strong(trace(find_ridges(working, _FLOOR * threshold)), working, threshold)
    chains = _without_spurs(close_gaps(chains, _GAP))
    chains = _without_specks(chains, working, _SPECK * threshold)
    return np.split(place(chains, working, edges.shape), chains.starts[1:])[:-1]


def place(chains: Chains, working: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """float32 (N, 2): the x and y of the chains' pixels, on smooth curves along the crests, in a picture of `shape`."""
    points = crest_points(working, chains.pixels)
    before, after = chains.neighbours().T
    for _ in range(_SMOOTHING_PASSES):
        points = (points[before] + 2 * points + points[after]) / 4
    return points * np.divide(shape, working.shape, dtype=np.float32)[::-1]


def _strong(chains: Chains, working: np.ndarray, threshold: float) -> Chains:
    strengths = chains.means(working)
    strong = strengths >= threshold
    between_strong = chains.along(chains.select(strong).draw())[chains.ends].all(1)
    return trace(chains.select(strong | (between_strong & (strengths >= _LINK * threshold))).draw())


def _without_spurs(chains: Chains) -> Chains:
    return trace(chains.select((chains.free.sum(1) != 1) | (chains.lengths > _SPUR)).draw())


def _without_specks(chains: Chains, working: np.ndarray, least: float) -> Chains:
    """Drop groups of connected strokes whose probabilities sum to less than `least`, so a small, sure eye stays."""
    groups = chains.along(cv2.connectedComponents(chains.draw())[1])
    sums = np.bincount(groups, chains.along(working))
    return chains.select(sums[groups[chains.starts[:-1]]] >= least)
