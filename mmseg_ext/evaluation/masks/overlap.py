"""Scores of a prediction cut at one threshold, with no stretching: overlap, and the boundary F-measure."""

import math

import numpy as np

from ...errors import InputError
from ..ratios import f_measure, first_byte

THRESHOLD = 0.5
# As in the DAVIS benchmark: a share of the diagonal, rounded up to whole pixels.
BOUNDARY_TOLERANCE = 0.008


def lowest_byte(threshold: float) -> int:
    """The first byte that counts as the object."""
    if not 0 < threshold <= 1:
        raise InputError(f"The threshold is a probability, not {threshold}: give one above 0 and up to 1, such as 0.5.")
    return int(first_byte(threshold))


def overlap_scores(reaching: np.ndarray, byte: int) -> dict[str, float]:
    """From the pixels of the background and of the object (2, 256) that reach each byte."""
    (false, true), area = reaching, reaching[1, 0]
    dice = _share(2 * true, true + false + area, True)
    # Of equally good thresholds, the middle one is the safest.
    ties = 1 + np.flatnonzero(dice[1:] == dice[1:].max())
    best = ties[len(ties) // 2]
    both_empty = true[byte] + false[byte] + area == 0
    scores = {
        "Dice": dice[byte],
        "Precision": _share(true[byte], true[byte] + false[byte], both_empty),
        "Recall": _share(true[byte], area, both_empty),
        "fixedIoU": _share(true[byte], area + false[byte], True),
        "bestDice": dice[best],
        # Between two bytes, it cuts probabilities and their rounded bytes alike.
        "bestThreshold": (best - 0.5) / 255,
    }
    return {key: float(value) for key, value in scores.items()}


def boundary_f(predicted: np.ndarray, labelled: np.ndarray) -> float:
    """F of the outlines of two masks, bool (H, W), whose pixels count if the other outline is near."""
    from ...ops.mask_statistics import count_near

    outlines = _outline(predicted), _outline(labelled)
    sizes = np.array([len(outline) for outline in outlines])
    if not sizes.all():  # An empty mask and a full one both have no outline.
        return float(not sizes.any() and predicted.flat[0] == labelled.flat[0])
    radius = math.ceil(BOUNDARY_TOLERANCE * math.hypot(*labelled.shape))
    precision, recall = [count_near(*pair, labelled.shape[1], radius) for pair in (outlines, outlines[::-1])] / sizes
    return float(f_measure(recall, precision))


def _outline(mask: np.ndarray) -> np.ndarray:
    """The flat indices of the pixels that differ from their neighbour to the right, below, or between the two."""
    outline = np.zeros(mask.shape, bool)
    outline[:, :-1] = mask[:, :-1] != mask[:, 1:]
    outline[:-1] |= mask[:-1] != mask[1:]
    outline[:-1, :-1] |= mask[:-1, :-1] != mask[1:, 1:]
    return np.flatnonzero(outline)


def _share(part: np.ndarray, whole: np.ndarray, of_nothing: bool) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), float(of_nothing)), where=whole > 0)
