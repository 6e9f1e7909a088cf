"""Connected regions of boolean masks (H, W)."""

import cv2
import numpy as np


def iou(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.count_nonzero(first & second) / (np.count_nonzero(first | second) or 1))


def share(mask: np.ndarray, within: np.ndarray) -> float:
    """The fraction of `mask` that lies in `within`."""
    return float(np.count_nonzero(mask & within) / (np.count_nonzero(mask) or 1))


def distance_to(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)


def innermost(mask: np.ndarray) -> tuple[int, int]:
    """The (x, y) farthest from the mask's outline and the picture's edge."""
    x, y = cv2.minMaxLoc(distance_to(~np.pad(mask, 1)))[3]
    return max(x - 1, 0), max(y - 1, 0)


def regions_within(mask: np.ndarray, within: np.ndarray, least: float = 0) -> np.ndarray:
    """The regions of `mask` that have more than the fraction `least` in `within`."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    inside = np.bincount(labels[within & mask], minlength=count)
    return (inside > least * np.bincount(labels.ravel(), minlength=count))[labels]


def large_regions(mask: np.ndarray, area: float) -> np.ndarray:
    """The regions of `mask` that have at least `area` pixels."""
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return mask & (statistics[:, cv2.CC_STAT_AREA] >= area)[labels]


def territory(mask: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    """The pixels within `reach` of `mask` that are no nearer to `others`: its soft rim, without theirs."""
    distance = distance_to(mask)
    return (distance <= reach) & (distance <= distance_to(others))


def keep_largest(probabilities: np.ndarray) -> np.ndarray:
    """A copy of float32 probabilities (H, W) that is zero but for the largest region above a half, and its rim."""
    mask = probabilities > 0.5
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    kept = np.zeros_like(probabilities)
    if count > 1:
        largest = labels == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax()
        own = territory(largest, mask & ~largest, max(2, max(mask.shape) / 50))
        np.copyto(kept, probabilities, where=own)
    return kept
