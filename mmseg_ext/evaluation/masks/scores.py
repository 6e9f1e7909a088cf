"""Salient-object scores as PySODMetrics defines them, and those at a threshold. Most come from histograms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ..ratios import f_measure, ratio
from .overlap import THRESHOLD, boundary_f, lowest_byte, overlap_scores
from .structure import EPS, s_measure

SALIENCY_KEYS = ("Sm", "maxF", "meanF", "adpF", "wF", "meanE", "maxE", "adpE", "MAE", "IoU")
THRESHOLD_KEYS = ("Dice", "Precision", "Recall", "fixedIoU", "boundaryF", "imageDice", "bestDice", "bestThreshold")
KEYS = SALIENCY_KEYS + THRESHOLD_KEYS


class MaskScores(NamedTuple):
    """All that is kept of an image, whatever its size."""

    values: dict[str, float]
    curves: np.ndarray  # recall, precision, F and E (4, 256) at the thresholds 0 to 255
    reaching: np.ndarray  # the background's and the object's pixels (2, 256) that reach each byte, unstretched
    byte: int  # the lowest that reaches the fixed threshold


def score_mask(
    prediction: np.ndarray, label: np.ndarray, ignored: np.ndarray | None = None, threshold: float = THRESHOLD
) -> MaskScores:
    """Score uint8 `prediction` (H, W) against `label`, uint8 with the object above 128, leaving out `ignored`."""
    from ...ops.mask_statistics import IGNORED, OBJECT, quadrant_histograms, weighted_errors

    if prediction.shape != label.shape or not prediction.dtype == label.dtype == np.uint8:
        raise InputError(
            f"A {prediction.dtype} prediction {prediction.shape} cannot be scored against a {label.dtype} label "
            f"{label.shape}: pass uint8 arrays of one size, from 0 to 255."
        )
    prediction, classes = np.ascontiguousarray(prediction), np.ascontiguousarray(label > 128).view(np.uint8)
    if ignored is not None:
        if ignored.all():
            raise InputError("Every pixel is ignored: leave this image out.")
        classes[ignored] = IGNORED
    histograms, row, column = quadrant_histograms(prediction, classes)
    quadrants = histograms.reshape(4, 3, 256)[:, :IGNORED].astype(np.float64)
    counts = quadrants.sum(axis=0)
    background, foreground = counts
    size, area = counts.sum(), foreground.sum()

    low, high = np.flatnonzero(background + foreground)[[0, -1]].tolist()
    if low == high:  # a constant prediction is not stretched
        low, high = 0, 255
    values = ((np.arange(256) / 255 - low / 255) / (high / 255 - low / 255)).clip(0, 1)

    # The pixels of each class that reach the 256 thresholds and, last, the adaptive one.
    reaching = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]
    adaptive = min(2 * (background + foreground) @ values / size, 1)
    first = [*np.searchsorted((values * 255).astype(np.uint8), range(256)), np.searchsorted(values, adaptive)]
    false, true = np.hstack([reaching, [[0], [0]]])[:, first]
    recall, precision = ratio(true, area), ratio(true, true + false)
    f, e = f_measure(recall, precision, beta_squared=0.3), _e_measure(true, false, area, size)

    weighted_f = 0.0
    if area:
        misses, false_alarms = np.divide(weighted_errors(prediction, classes, low, high), high - low)
        hits = max(area - misses, 0)
        weighted_f = 2 * hits / (area + hits + false_alarms)

    byte = lowest_byte(threshold)
    shapes = [(h, w) for h in (row, len(label) - row) for w in (column, label.shape[1] - column)]
    scores = {
        "Sm": s_measure(quadrants, values, shapes),
        "meanF": f[:-1].mean(),
        "adpF": f[-1],
        "wF": weighted_f,
        "meanE": e[:-1].mean(),
        "adpE": e[-1],
        "MAE": (background @ values + foreground @ (1 - values)) / size,
        "IoU": ratio(true, area + false)[:-1].mean(),
        "boundaryF": boundary_f((prediction >= byte) & (classes != IGNORED), classes == OBJECT),
        "imageDice": overlap_scores(reaching, byte)["Dice"],
    }
    curves = np.array([recall, precision, f, e], np.float32)[:, :-1]
    return MaskScores({key: float(value) for key, value in scores.items()}, curves, reaching.astype(np.int32), byte)


def average(images: Sequence[MaskScores], repeats: np.ndarray | None = None) -> list[MaskScores]:
    """The mean of the images, or one for each row of `repeats` (resamples, images): how often each image counts."""
    repeats = np.ones((1, len(images))) if repeats is None else repeats.astype(np.float64)
    keys = list(images[0].values)
    fields = zip(
        *(([image.values[key] for key in keys], image.curves, image.reaching) for image in images), strict=True
    )
    means = [np.tensordot(repeats, np.array(field), 1) / len(images) for field in fields]
    return [
        MaskScores(dict(zip(keys, values.tolist(), strict=True)), curves, reaching, images[0].byte)
        for values, curves, reaching in zip(*means, strict=True)
    ]


def summarise(images: Sequence[MaskScores]) -> dict[str, float]:
    """A dataset's scores: means over images, the peaks of the mean F and E curves, and the overlap of all pixels."""
    mean = images[0] if len(images) == 1 else average(images)[0]
    scores = mean.values | overlap_scores(mean.reaching.astype(np.float64), mean.byte)
    scores["maxF"], scores["maxE"] = mean.curves[2:].max(axis=1).tolist()
    return {key: scores[key] for key in KEYS}


def _e_measure(true: np.ndarray, false: np.ndarray, area: float, size: float) -> np.ndarray:
    """The enhanced alignment (Fan et al., 2018) of binary maps with so many true and false positives."""
    predicted = true + false
    if area in (0, size):
        total = predicted if area else size - predicted
    else:
        cells = np.array([true, false, area - true, size - area - false])
        prediction = np.array([[1], [1], [0], [0]]) - predicted / size
        label = np.array([[1], [0], [1], [0]]) - area / size
        alignment = 2 * prediction * label / (prediction**2 + label**2 + EPS)
        total = (cells * (alignment + 1) ** 2).sum(axis=0) / 4
    return total / max(size - 1, 1)
