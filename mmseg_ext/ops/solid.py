"""Deciding, part by part, what belongs to the object, so that nothing is left half there."""

import cv2
import numpy as np

# Unsure areas are as wide as this share of the picture's mean side. Narrower ones are rims, hair or thin parts.
_UNSURE_WIDTH = 0.04


def _disc(diameter: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(diameter) | 1,) * 2)


def _means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(labels.ravel(), values.ravel()) / np.bincount(labels.ravel()).clip(1)


def decide_unsure_areas(probabilities: np.ndarray, level: float = 0.5) -> np.ndarray:
    """float32 (H, W), in which each wide area of middling probability is wholly in or out, by its mean."""
    width = max(5, _UNSURE_WIDTH * probabilities.size**0.5)
    unsure = cv2.morphologyEx(cv2.inRange(probabilities, 0.15, 0.85), cv2.MORPH_OPEN, _disc(width))
    count, labels = cv2.connectedComponents(unsure)
    if count == 1:
        return probabilities
    inside = _means(labels, probabilities) > level
    for chosen, decided in ((inside, probabilities / 0.3), (~inside, (probabilities - 0.7) / 0.3)):
        chosen[0] = False
        share = cv2.blur(cv2.dilate(chosen[labels].astype(np.float32), _disc(width)), (int(width / 2),) * 2)
        probabilities = probabilities + share * (decided.clip(0, 1) - probabilities)
    return probabilities


def drop_specks(alpha: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """A uint8 matte (H, W) without the islands that hold no solid, sure part. They would widen its bounding box."""
    count, labels = cv2.connectedComponents(cv2.dilate(alpha, _disc(5)))
    support = np.bincount(labels[(alpha > 200) & (probabilities > 0.5)], minlength=count)
    return alpha * (support >= max(1, 0.002 * support.max()))[labels]
