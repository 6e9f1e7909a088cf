"""What the edge and mask results share."""

from collections.abc import Callable

import numpy as np

from ..io.images import clear_if_faint, to_bytes
from ..ops.bands import row_bands


def map_bytes(shape: tuple[int, ...], rows_of: Callable[[slice], np.ndarray]) -> np.ndarray:
    """Probabilities as uint8 (H, W), taken in bands of rows so that no whole float copy is made."""
    pixels = np.empty(shape, np.uint8)
    for rows in row_bands(shape):
        pixels[rows] = to_bytes(rows_of(rows))
    return clear_if_faint(pixels)
