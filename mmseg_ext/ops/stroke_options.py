"""The settings of a line drawing. The command line checks them before it imports NumPy or loads a model."""

import math
from collections.abc import Sequence

from ..errors import InputError
from .granularity import blend

# For the coarse, medium, fine and final map of a model that was trained with SAUGE's class-balanced losses.
THRESHOLDS = (0.6, 0.6, 0.6, 0.6)
# Drawing takes time by the square of the width.
WIDEST = 100


def threshold_at(thresholds: Sequence[float], granularity: float | None) -> float:
    """Blend the four maps' thresholds as the maps are blended. None is the final map."""
    return thresholds[3] if granularity is None else blend(thresholds[:3], granularity)


def default_width(shape: Sequence[int], scale: float = 1) -> float:
    """A 500th of the picture's mean side, or less where the model saw detail that this would clog, and at least 2."""
    return round(max(2, min(math.sqrt(shape[0] * shape[1]) / 500, 2.5 / scale)), 1)


def check_stroke_options(width: float | None = None, threshold: float | None = None) -> None:
    if width is not None and not 0 < width <= WIDEST:
        raise InputError(f"A line's width is in pixels: give more than 0 and at most {WIDEST}, not {width}.")
    if threshold is not None and not 0 < threshold < 1:
        raise InputError(f"A stroke's threshold is a probability: give more than 0 and less than 1, not {threshold}.")
