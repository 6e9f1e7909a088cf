"""The Berkeley benchmark's counts for one image."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...io.images import to_bytes
from ..ratios import first_byte

ANNOTATORS = ("all", "sparsest", "densest")


@dataclass
class EdgeCounts:
    """All that is kept of one map."""

    counts: np.ndarray  # as `EdgeProtocol.count` gives them
    crispness: float


@dataclass(frozen=True)
class EdgeProtocol:
    """How edge maps are compared with labels.

    Args:
        tolerance: How far apart matched pixels may be, as a share of the image's diagonal.
        thresholds: How many thresholds, k / (thresholds + 1).
        nms: Whether to suppress non-maxima first.
        thinning: Whether to thin the binary map of each threshold.
        annotators: "all", or each image's "sparsest" or "densest" alone, by the number of edge pixels.
    """

    tolerance: float = 0.0075
    thresholds: int = 99
    nms: bool = True
    thinning: bool = True
    annotators: str = "all"

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance <= 0.1:
            raise InputError(
                f"The tolerance is a share of the image's diagonal, not {self.tolerance}: "
                "give 0 to 0.1, such as 0.0075."
            )
        if not 1 <= self.thresholds <= 9999:
            raise InputError(f"The number of thresholds must be from 1 to 9999, not {self.thresholds}.")
        if self.annotators not in ANNOTATORS:
            raise InputError(f"The annotators must be one of {', '.join(ANNOTATORS)}, not {self.annotators}.")

    def departures(self) -> str:
        """How this differs from the usual protocol, for the end of a heading."""
        notes = {
            ", without NMS": not self.nms,
            ", without thinning": not self.thinning,
            f", against each one's {self.annotators} annotator": self.annotators != "all",
        }
        return "".join(note for note, holds in notes.items() if holds)

    def levels(self) -> np.ndarray:
        """The lowest byte that reaches each threshold."""
        # Spaced as the benchmark does it: rounding decides whether a byte of exactly 1/3 reaches that threshold.
        lowest = 1 / (self.thresholds + 1)
        return first_byte(np.linspace(lowest, 1 - lowest, self.thresholds))

    def count(self, edges: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Compare probabilities (H, W) with the annotators' labels (N, H, W), which are non-zero on edges.

        Returns int64 (1 + thresholds, 4): matched label pixels, label pixels, matched predicted pixels and
        predicted pixels. Row 0 is threshold 0, where every pixel is predicted and none is thinned away.
        """
        labels = self.chosen(labels)
        levels, level_of = np.unique(self.levels(), return_inverse=True)
        # From the highest threshold down, where the matcher mostly has pixels to add.
        _, shown, right, found = self._match(edges, labels, levels[::-1])
        labelled = np.count_nonzero(labels)
        rows = [
            (np.count_nonzero(recalled), labelled, np.count_nonzero(matched), np.count_nonzero(predicted))
            for recalled, matched, predicted in zip(found, right, shown, strict=True)
        ][::-1]
        everything = (labelled, labelled, np.count_nonzero(labels.any(axis=0)), edges.size)
        return np.array([everything, *(rows[level] for level in level_of)], np.int64)

    def measure(self, edges: np.ndarray, labels: np.ndarray) -> EdgeCounts:
        return EdgeCounts(self.count(edges, labels), crispness(edges))

    def errors(self, edges: np.ndarray, labels: np.ndarray, threshold: float) -> np.ndarray:
        """bool (3, H, W) at one threshold: matched predicted pixels, false ones, and missed label pixels."""
        labels = self.chosen(labels)
        points, (shown,), (right,), (found,) = self._match(edges, labels, first_byte([threshold]))
        planes = np.zeros((3, *edges.shape), bool)
        for plane, pixels in zip(
            planes, (points[right], points[shown & ~right], np.argwhere(labels)[~found, 1:]), strict=True
        ):
            plane[tuple(pixels.T)] = True
        return planes

    def agreement(self, labels: np.ndarray) -> np.ndarray:
        """The summed counts (4,) of each annotator's drawing against the others'; zeros if there is only one."""
        labels, total = self.chosen(labels), np.zeros(4, np.int64)
        binary = replace(self, thresholds=1, nms=False)
        for index in range(len(labels) if len(labels) > 1 else 0):
            total += binary.count(labels[index], np.delete(labels, index, axis=0))[1]
        return total

    def chosen(self, labels: np.ndarray) -> np.ndarray:
        """bool (N, H, W): the labels of the annotators who count."""
        labels = labels > 0
        if self.annotators == "all":
            return labels
        return (min if self.annotators == "sparsest" else max)(labels, key=np.count_nonzero)[None]

    def _match(self, edges: np.ndarray, labels: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, ...]:
        """The predicted points (P, 2) and, at each of T levels: which are shown (T, P), which are matched (T, P),
        and which of the labels' pixels are found (T, L)."""
        from ...ops.matching import SINGLE, match_levels
        from ...ops.nms import suppress_non_maxima
        from ...ops.thinning import thin_levels

        if edges.shape != labels.shape[1:]:
            raise InputError(f"An edge map {edges.shape} needs labels (N, H, W) of its size, not {labels.shape}.")
        pixels = to_bytes(suppress_non_maxima(edges) if self.nms else edges)
        if self.thinning:
            points, shown = thin_levels(pixels, levels)
        else:
            points = np.argwhere(pixels >= levels.min())
            shown = pixels[tuple(points.T)] >= levels[:, None]
        right, found = np.zeros((len(levels), len(points) + 1), bool), []  # the last column takes SINGLE
        for label in labels:
            partners = match_levels(points, shown, label, self.tolerance * np.hypot(*edges.shape))
            np.put_along_axis(right, partners, True, axis=1)
            found.append(partners != SINGLE)
        return points, shown, right[:, :-1], np.hstack(found)


def crispness(edges: np.ndarray) -> float:
    """The sum of a map (H, W) after non-maximum suppression over its sum before; 1 for a blank map.

    As Ye et al. (2023) compute it, the map is not smoothed first, and a pixel has rivals up to two pixels away.
    """
    from ...ops.nms import suppress_non_maxima

    before = edges.sum(dtype=np.float64)
    return float(suppress_non_maxima(edges, smooth=False, reach=2).sum(dtype=np.float64) / before) if before else 1.0
