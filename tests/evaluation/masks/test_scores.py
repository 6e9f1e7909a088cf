import warnings

import cv2
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter

from mmseg_ext.errors import InputError
from mmseg_ext.evaluation.masks import score_mask, summarise
from mmseg_ext.evaluation.masks.scores import SALIENCY_KEYS
from mmseg_ext.io.images import read_grey
from mmseg_ext.io.labels import read_mask

KINDS = ["empty", "full", "pixel", "grey", "blobs", "speckle", "noise", "faint"]
shapes = st.tuples(st.integers(2, 48), st.integers(2, 48))
seeds = st.integers(0, 2**32)


def generate(kind, shape, random):
    noise = random.integers(0, 256, shape, np.uint8)
    return np.uint8(
        {
            "empty": noise * 0,
            "full": np.full(shape, 255),
            "pixel": (np.arange(noise.size) == random.integers(noise.size)).reshape(shape) * 255,
            "grey": np.full(shape, noise[0, 0]),
            "blobs": (uniform_filter(noise, 7) > 135) * 255,
            "speckle": (noise > 240) * 255,
            "noise": noise,
            "faint": noise // 7 + 20,
        }[kind]
    )


def ours(pairs):
    scores = summarise([score_mask(*pair) for pair in pairs])
    return {key: scores[key] for key in SALIENCY_KEYS}


def pysodmetrics(pairs):
    sod = pytest.importorskip("py_sod_metrics")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        iou = sod.FmeasureV2({"iou": sod.IOUHandler(with_dynamic=True, with_adaptive=False)})
        results = {}
        for metric in (sod.Smeasure(), sod.Fmeasure(), sod.WeightedFmeasure(), sod.Emeasure(), sod.MAE(), iou):
            for pair in pairs:
                metric.step(*pair)
            results |= metric.get_results()
    scores = {"Sm": results["sm"], "wF": results["wfm"], "MAE": results["mae"]}
    for letter, own in (("F", results["fm"]), ("E", results["em"])):
        scores |= {f"max{letter}": own["curve"].max(), f"mean{letter}": own["curve"].mean(), f"adp{letter}": own["adp"]}
    return scores | {"IoU": results["iou"]["dynamic"].mean()}


@pytest.mark.parametrize("label_kind", KINDS[:3] + KINDS[4:7])
@settings(deadline=None, derandomize=True, max_examples=60)
@given(seeds, shapes, st.sampled_from(KINDS))
def test_generated_cases_equal_pysodmetrics(label_kind, seed, shape, kind):
    random = np.random.default_rng(seed)
    pairs = [(generate(kind, shape, random), generate(label_kind, shape, random))]
    expected = pysodmetrics(pairs)
    assume(np.isfinite(expected["Sm"]))
    assert ours(pairs) == pytest.approx(expected, abs=1e-6)


def test_real_masks_equal_pysodmetrics(shared):
    pairs = []
    for path in sorted((shared / "data/DUTS-TE/DUTS-TE-Mask").iterdir())[::10]:
        label, photo = read_mask(path), read_grey(shared / f"data/DUTS-TE/DUTS-TE-Image/{path.stem}.jpg")
        pairs += [(photo, label), (cv2.blur(np.roll(label, 9, axis=1), (15, 15)), label)]
    assert ours(pairs) == pytest.approx(pysodmetrics(pairs), abs=1e-6)


def test_a_small_case_gives_pysodmetrics_stored_values():
    prediction, label = np.arange(30, dtype=np.uint8).reshape(5, 6) * 7, np.zeros((5, 6), np.uint8)
    label[2:, 1:4] = 255
    expected = {
        "Sm": 0.5201629,
        "wF": 0.5467107,
        "MAE": 0.3862069,
        "maxF": 0.5939086,
        "meanF": 0.4289342,
        "adpF": 0.0,
        "maxE": 0.7497441,
        "meanE": 0.5156465,
        "adpE": 0.3215799,
        "IoU": 0.3284884,
    }
    assert ours([(prediction, label)]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (9, 9)])
def test_an_object_in_the_last_corner_has_finite_scores(shape):
    label = np.zeros(shape, np.uint8)
    label[-1, -1] = 255
    scores = ours([(label, label)])
    assert [scores[key] for key in ("Sm", "maxF", "wF", "MAE")] == pytest.approx([1, 1, 1, 0])
    assert 1 <= scores["maxE"] <= 9 / 8


@settings(deadline=None, derandomize=True, max_examples=60)
@given(seeds, shapes, st.sampled_from(KINDS), st.sampled_from(KINDS))
def test_an_ignored_margin_changes_nothing(seed, shape, kind, label_kind):
    random = np.random.default_rng(seed)
    pair = generate(kind, shape, random), generate(label_kind, shape, random)
    assume(kind != "grey")  # scored by the rounding of a mean, which depends on the size
    margin = ((2, 5), (4, 3))
    padded = [np.pad(pixels, margin, constant_values=(0, 255)) for pixels in pair]
    ignored = np.pad(np.zeros(shape, bool), margin, constant_values=True)
    assert ours([(*padded, ignored)]) == pytest.approx(ours([pair]), abs=1e-6)


@pytest.mark.parametrize("prediction", [np.zeros((4, 5), np.uint8), np.zeros((4, 4))])
def test_other_sizes_and_types_are_refused(prediction):
    with pytest.raises(InputError, match="uint8 arrays of one size"):
        score_mask(prediction, np.zeros((4, 4), np.uint8))
