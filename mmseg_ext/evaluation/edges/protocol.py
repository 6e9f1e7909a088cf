"""The Berkeley benchmark's counts for one image."""

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...io.images import to_bytes


@dataclass(frozen=True)
class EdgeProtocol:
    """How edge maps are compared with labels.

    Args:
        tolerance: How far apart matched pixels may be, as a share of the image's diagonal.
        thresholds: How many thresholds, k / (thresholds + 1).
        nms: Whether to suppress non-maxima first.
    """

    tolerance: float = 0.0075
    thresholds: int = 99
    nms: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance <= 0.1:
            raise InputError(
                f"The tolerance is a share of the image's diagonal, not {self.tolerance}: "
                "give 0 to 0.1, such as 0.0075."
            )
        if not 1 <= self.thresholds <= 9999:
            raise InputError(f"The number of thresholds must be from 1 to 9999, not {self.thresholds}.")

    def count(self, edges: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Compare probabilities (H, W) with the annotators' labels (N, H, W), which are non-zero on edges.

        Returns int64 (1 + thresholds, 4): matched label pixels, label pixels, matched predicted pixels and
        predicted pixels. Row 0 is threshold 0, where every pixel is predicted and none is thinned away.
        """
        from ...ops.matching import SINGLE, match_levels
        from ...ops.nms import suppress_non_maxima
        from ...ops.thinning import thin_levels

        if edges.shape != labels.shape[1:]:
            raise InputError(f"An edge map {edges.shape} needs labels (N, H, W) of its size, not {labels.shape}.")
        labels = labels > 0
        # Spaced as the benchmark does it: rounding decides whether a byte of exactly 1/3 reaches that threshold.
        lowest = 1 / (self.thresholds + 1)
        thresholds = np.linspace(lowest, 1 - lowest, self.thresholds)
        levels, level_of = np.unique(np.searchsorted(np.arange(256) / 255, thresholds), return_inverse=True)
        # From the highest threshold down, where the matcher mostly has pixels to add.
        points, shown = thin_levels(to_bytes(suppress_non_maxima(edges) if self.nms else edges), levels[::-1])
        recalled = np.zeros(len(levels), np.int64)
        matched = np.zeros((len(levels), len(points) + 1), bool)  # the last column takes SINGLE
        for label in labels:
            partners = match_levels(points, shown, label, self.tolerance * np.hypot(*edges.shape))
            for level, row in enumerate(partners):
                recalled[level] += np.count_nonzero(row != SINGLE)
                matched[level][row] = True
        labelled = np.count_nonzero(labels)
        rows = [
            (found, labelled, np.count_nonzero(right[:-1]), np.count_nonzero(predicted))
            for found, right, predicted in zip(recalled, matched, shown, strict=True)
        ][::-1]
        everything = (labelled, labelled, np.count_nonzero(labels.any(axis=0)), edges.size)
        return np.array([everything, *(rows[level] for level in level_of)], np.int64)
