import csv
import json

import cv2
import numpy as np
import pytest
import torch
from scipy.ndimage import convolve

from mmseg_ext.cli.main import main
from mmseg_ext.errors import InputError
from mmseg_ext.evaluation.mattes import score_matte, summarise_mattes
from mmseg_ext.evaluation.metrics import MatteMetric
from mmseg_ext.io.images import write_image

ALPHA = cv2.blur(cv2.circle(np.zeros((60, 80), np.uint8), (40, 30), 20, 255, -1), (5, 5))
PREDICTED = cv2.blur(ALPHA, (9, 9))
TRIMAP = np.where((ALPHA == 0) | (ALPHA == 255), ALPHA, np.uint8(128))


def test_errors_of_a_case_counted_by_hand():
    prediction, alpha, trimap = np.uint8([[[0, 51, 102, 255, 254]], [[0, 0, 204, 204, 255]], [[0, 0, 128, 128, 255]]])
    band, whole = score_matte(prediction, alpha, trimap), score_matte(prediction, alpha)
    del band["Grad"]
    assert band == pytest.approx({"SAD": 0.0006, "MSE": 0.1, "MAE": 0.3, "opaque": 0, "clear": 0.5})
    assert whole["MAE"] == pytest.approx((0.8 + 1 / 255) / 5) and "opaque" not in whole


def test_the_gradient_error_is_the_benchmarks_across_bands_of_rows():
    prediction, alpha = np.random.default_rng(0).integers(0, 256, (2, 150, 4100), np.uint8)
    y, x = np.mgrid[-4:5, -4:5]
    taps = x * np.exp(-(x**2 + y**2) / (2 * 1.4**2))
    taps /= np.linalg.norm(taps)
    slopes = [
        np.hypot(*(convolve(a / 255, own, mode="nearest") for own in (taps, taps.T))) for a in (prediction, alpha)
    ]
    assert score_matte(prediction, alpha)["Grad"] == pytest.approx(np.square(slopes[0] - slopes[1]).sum() / 1000, 1e-5)


def test_errors_are_means_and_shares_are_medians():
    assert summarise_mattes([{"MAE": value, "clear": value} for value in (0, 0.3, 0.9)]) == pytest.approx(
        {"MAE": 0.4, "clear": 0.3}
    )


@pytest.mark.parametrize(("trimap", "cause"), [(ALPHA * 0, "no unknown band"), (TRIMAP.T, "of one size")])
def test_unusable_trimaps_are_refused(trimap, cause):
    with pytest.raises(InputError, match=cause):
        score_matte(PREDICTED, ALPHA, trimap)


@pytest.mark.parametrize("cutout", [False, True])
def test_the_metric_and_the_command_agree(tmp_path, capsys, cutout):
    planes = {"seg_logits": PREDICTED / 255, "gt_sem_seg": ALPHA / 255, "gt_trimap": TRIMAP}
    metric = MatteMetric(output_dir=tmp_path / "out")
    metric.process(None, [{"img_path": "a.jpg"} | {k: {"data": torch.from_numpy(v[None])} for k, v in planes.items()}])
    assert metric.evaluate(1) == pytest.approx(expected := score_matte(PREDICTED, ALPHA, TRIMAP))
    if cutout:
        write_image(tmp_path / "out/a.png", np.dstack([TRIMAP, ALPHA, ~ALPHA, PREDICTED]))
    write_image(tmp_path / "alpha/a.png", ALPHA)
    write_image(tmp_path / "trimap/a.png", TRIMAP)
    out, alpha, trimap, table = (str(tmp_path / name) for name in ("out", "alpha", "trimap", "a.csv"))
    capsys.readouterr()
    assert main(["score", "mattes", out, alpha, "--trimaps", trimap, "--csv", table, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == pytest.approx(expected)
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (row["image"], float(row["SAD"])) == ("a", expected["SAD"])
