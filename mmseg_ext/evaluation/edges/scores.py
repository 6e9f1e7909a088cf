"""ODS, OIS and AP from counts (images, 1 + thresholds, 4), as `EdgeProtocol.count` gives them."""

import numpy as np

from ..ratios import f_measure, ratio

KEYS = ("ODS", "OIS", "AP", "AP_paper")


def edge_scores(counts: np.ndarray) -> dict[str, float]:
    """ODS, OIS and AP, and `AP_paper`, whose curve also has the point of threshold 0, as in SAUGE's tables."""
    return scores_of_sums(counts.sum(axis=0), best_candidates(counts[:, 1:]).sum(axis=0))


def scores_of_sums(total: np.ndarray, best: np.ndarray) -> dict[str, float]:
    """From the sum over images of all counts (1 + thresholds, 4), and of those at each one's best threshold (4,)."""
    return {
        "ODS": float(best_point(total)[-1]),
        "OIS": float(rates(best)[-1]),
        "AP": average_precision(total[1:]),
        "AP_paper": average_precision(total),
    }


def rates(counts: np.ndarray) -> np.ndarray:
    """Recall, precision and F (..., 3) from counts (..., 4)."""
    recall, precision = ratio(counts[..., 0], counts[..., 1]), ratio(counts[..., 2], counts[..., 3])
    return np.stack([recall, precision, f_measure(recall, precision)], axis=-1)


def curve(counts: np.ndarray) -> np.ndarray:
    """Threshold, recall, precision and F (thresholds, 4) from counts (1 + thresholds, 4)."""
    return np.column_stack([np.arange(len(counts)) / len(counts), rates(counts)])[1:]


def best_point(counts: np.ndarray) -> np.ndarray:
    """The row of `curve` with the best F, sought at 100 points between each two thresholds."""
    knots = curve(counts)
    between = np.linspace(0, len(knots) - 1, 99 * (len(knots) - 1) + 1)
    threshold, recall, precision = (np.interp(between, range(len(knots)), column) for column in knots.T[:3])
    f = f_measure(recall, precision)
    return np.array([column[f.argmax()] for column in (threshold, recall, precision, f)])


def best_per_image(counts: np.ndarray) -> np.ndarray:
    """Recall, precision and F of the sum of each image's counts at its best threshold."""
    return rates(best_candidates(counts[:, 1:]).sum(axis=0))


def average_precision(counts: np.ndarray) -> float:
    """Precision at recalls 0, 0.01, ..., 1, zero outside the curve of counts (T, 4), summed, over 100."""
    recall, precision, _ = rates(counts).T
    recall, first = np.unique(recall, return_index=True)
    if len(recall) < 2:
        return 0.0
    return float(np.interp(np.arange(101) / 100, recall, precision[first], left=0, right=0).sum() / 100)


def best_candidates(counts: np.ndarray) -> np.ndarray:
    """From counts (images, candidates, ..., 4), those of the candidate with the best F: (images, ..., 4)."""
    best = rates(counts)[..., -1:].argmax(axis=1, keepdims=True)
    return np.take_along_axis(counts, best, axis=1)[:, 0]
