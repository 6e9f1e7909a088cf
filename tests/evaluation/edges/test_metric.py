import json

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter

from mmseg_ext.apis.edges import EdgeResult
from mmseg_ext.cli.main import main
from mmseg_ext.errors import InputError
from mmseg_ext.evaluation.metrics import EdgeMetric
from mmseg_ext.io.images import read_grey, write_image


def sample(seed):
    random = np.random.default_rng(seed)
    maps = gaussian_filter(random.random((4, 40, 50), np.float32), (0, 1, 1)) ** 2
    return {
        "img_path": f"photos/{seed}.jpg",
        "seg_logits": {"data": torch.from_numpy(maps[:1])},
        "pred_sides": {"data": torch.from_numpy(maps[1:])},
        "gt_edges": {"data": torch.from_numpy(np.uint8(random.random((2, 40, 50)) < 0.1) * 255)},
    }


def evaluate(samples, **options):
    metric = EdgeMetric(tolerance=0.03, **options)
    metric.process(None, samples)
    return metric.evaluate(len(samples))


def test_saved_maps_score_the_same_through_the_command(tmp_path, capsys):
    samples = [sample(seed) for seed in range(3)]
    samples[2]["seg_logits"]["data"] *= 0.008  # its bytes are 0 and 1
    out, labels = tmp_path / "out", tmp_path / "labels"
    for seed, one in enumerate(samples):
        for annotator, plane in enumerate(one["gt_edges"]["data"]):
            write_image(labels / f"{seed}.{annotator}.png", plane.numpy())
    scores = evaluate(samples, granularities=11, output_dir=str(out), keep_results=True)
    assert {"ODS", "OIS", "AP", "AP_paper", "alpha_0.3/ODS", "M3/OIS", "M11/AP"} <= set(scores)
    assert np.loadtxt(out / "M3/eval_bdry.txt")[3] == pytest.approx(scores["M3/ODS"], abs=1e-5)
    assert (out / "pr_curve.pdf").read_bytes().startswith(b"%PDF")

    command = ["score", "edges", str(out), str(labels), "--tolerance", "0.03", "--granularities", "11"]
    capsys.readouterr()
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == scores
    assert main(command) == 0
    single, bounds = capsys.readouterr().out.split("upper bound")
    assert "alpha_1.0" in single and "M11" not in single and f"{scores['M11/ODS']:.4f}" in bounds


def test_alphas_are_the_side_outputs():
    one = sample(0)
    scores = evaluate([one], granularities=3)
    for alpha, side in zip(("0.0", "0.5", "1.0"), one["pred_sides"]["data"], strict=True):
        assert scores[f"alpha_{alpha}/ODS"] == evaluate([one | {"seg_logits": {"data": side[None]}}])["ODS"]
    assert scores["M3/OIS"] == max(scores[f"alpha_{alpha}/OIS"] for alpha in ("0.0", "0.5", "1.0"))
    assert "M11/ODS" not in scores


def test_the_number_of_workers_changes_nothing():
    samples = [sample(seed) for seed in range(9)]
    assert evaluate(samples, workers=1) == evaluate(samples, workers=3)


def test_granularities_need_side_outputs():
    one = sample(0)
    del one["pred_sides"]
    with pytest.raises(InputError, match="no side outputs"):
        evaluate([one], granularities=3)
    with pytest.raises(InputError, match="0, 3 or 11"):
        EdgeMetric(granularities=5)


def test_one_granularity_can_take_the_final_maps_place():
    options = {"annotators": "sparsest", "thinning": False}
    every = evaluate([sample(0)], granularities=3, **options)
    assert evaluate([sample(0)], granularity=1, **options)["ODS"] == every["alpha_1.0/ODS"] != every["ODS"]


def test_lines_score_the_drawing_that_users_get(tmp_path):
    one, thresholds = sample(0), (0.2, 0.25, 0.3, 0.9)
    scores = evaluate([one], lines=True, granularity=0.5, stroke_thresholds=thresholds, output_dir=tmp_path)
    result = EdgeResult(one["seg_logits"]["data"][0].numpy(), one["pred_sides"]["data"].numpy(), thresholds=thresholds)
    drawing = np.asarray(result.to_image(0.5, lines=True, width=1))
    np.testing.assert_array_equal(read_grey(tmp_path / "0.png"), drawing)
    assert (
        0 < scores["ODS"] == evaluate([one | {"seg_logits": {"data": torch.tensor(drawing[None])}}], nms=False)["ODS"]
    )
