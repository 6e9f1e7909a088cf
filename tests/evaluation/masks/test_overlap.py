import math

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, uniform_filter
from skimage.morphology import disk

from mmseg_ext.errors import InputError
from mmseg_ext.evaluation.masks import score_mask, summarise
from mmseg_ext.evaluation.masks.overlap import boundary_f

OVERLAP = ("Dice", "Precision", "Recall", "fixedIoU", "imageDice")
LABEL = np.uint8([[255, 255, 255, 255, 0, 0, 0, 0]])
PREDICTED = np.uint8([[200, 128, 127, 60, 130, 50, 0, 0]])
BLANK = LABEL * 0


def scores(*pairs, keys=OVERLAP, **options):
    summary = summarise([score_mask(*pair, **options) for pair in pairs])
    return pytest.approx([summary[key] for key in keys])


def test_a_case_counted_by_hand():
    assert scores((PREDICTED, LABEL)) == [4 / 7, 2 / 3, 1 / 2, 2 / 5, 4 / 7]
    assert scores((PREDICTED, LABEL), threshold=0.6) == [2 / 5, 1, 1 / 4, 1 / 4, 2 / 5]


def test_the_best_threshold_gives_the_best_dice():
    best = summarise([score_mask(PREDICTED, LABEL)])
    assert best["bestDice"] == pytest.approx(8 / 9) and 50 < 255 * best["bestThreshold"] < 60
    assert scores((PREDICTED, LABEL), keys=["Dice"], threshold=round(best["bestThreshold"], 4)) == [8 / 9]


def test_a_faint_prediction_is_not_stretched():
    assert scores((LABEL // 4, LABEL), keys=["Dice", "boundaryF", "maxF"]) == [0, 0, 1]


def test_images_with_no_object_count():
    keys = (*OVERLAP, "boundaryF")
    assert scores((BLANK + 9, BLANK), keys=keys) == [1] * 6
    assert scores((PREDICTED, BLANK), keys=keys) == [0] * 6
    assert scores((BLANK, LABEL), keys=keys) == [0] * 6
    assert scores((LABEL, LABEL), (PREDICTED, BLANK), (BLANK, BLANK)) == [8 / 11, 4 / 7, 1, 4 / 7, 2 / 3]


def test_ignored_pixels_count_for_nothing():
    ignored = (PREDICTED > 127) != (LABEL > 0)
    assert scores((PREDICTED, LABEL, ignored), keys=(*OVERLAP, "boundaryF")) == [1] * 6


@pytest.mark.parametrize("shape", [(1, 90), (90, 1), (200, 300)])
def test_boundary_f_equals_its_definition_by_dilation(shape):
    noise = uniform_filter(np.random.default_rng(0).random((2, *shape)), (1, 15, 15))
    masks = noise > np.median(noise, axis=(1, 2), keepdims=True)
    padded = np.pad(masks, ((0, 0), (0, 1), (0, 1)), "edge")
    outlines = (masks != padded[:, 1:, :-1]) | (masks != padded[:, :-1, 1:]) | (masks != padded[:, 1:, 1:])
    near = disk(math.ceil(0.008 * math.hypot(*shape)))
    precision, recall = (binary_dilation(other, near)[own].mean() for own, other in (outlines, outlines[::-1]))
    assert 0 < boundary_f(*masks) == pytest.approx(2 * precision * recall / (precision + recall))


@pytest.mark.parametrize("threshold", [0, 128, float("nan")])
def test_a_threshold_is_a_probability(threshold):
    with pytest.raises(InputError, match="probability"):
        score_mask(PREDICTED, LABEL, threshold=threshold)
