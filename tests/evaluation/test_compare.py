import numpy as np
import pytest

from mmseg_ext.evaluation.compare.methods import Method, difference, resamples
from mmseg_ext.evaluation.compare.tables import write_differences, write_scores
from mmseg_ext.evaluation.masks.scores import average, score_mask, summarise


def method(name, values, key="Sm"):
    resampled = [{key: mean} for mean in resamples(len(values)) @ values / len(values)]
    return Method(name, {key: np.mean(values)}, resampled, dict(enumerate(values)))


def test_the_interval_is_that_of_the_paired_differences():
    random = np.random.default_rng(1)
    difficulty, gains = random.random(400), random.normal(0.002, 0.005, 400)
    gap, low, high = difference(method("a", difficulty + gains), method("b", difficulty), "Sm")
    margin = 1.96 * gains.std() / 20
    assert gap == pytest.approx(gains.mean())
    assert [low, high] == pytest.approx([gap - margin, gap + margin], abs=margin / 8)


def test_a_resample_scores_as_the_list_of_its_images():
    images = [score_mask(*pair) for pair in np.random.default_rng(0).integers(0, 256, (3, 2, 9, 9), np.uint8)]
    (mean,) = average(images, np.array([[2, 0, 1]]))
    assert summarise([mean]) == pytest.approx(summarise([images[0], images[0], images[2]]))


def test_the_lowest_error_and_its_equals_are_bold(tmp_path):
    methods = [method(name, [value] * 2, "MAE") for name, value in (("a", 0.0301), ("b", 0.0304), ("c", 0.04))]
    lines = write_scores(tmp_path / "table", methods, ["MAE"], "", None).markdown().splitlines()
    assert lines[2:5] == ["| a | **0.030** |", "| b | **0.030** |", "| c | 0.040 |"]


def test_only_intervals_without_zero_are_bold(tmp_path):
    methods = [method(*pair) for pair in (("a", [0.5, 0.7]), ("b", [0.6, 0.6]), ("c", [0.1, 0.2]))]
    write_differences(tmp_path / "gaps", methods, ["Sm"])
    text = (tmp_path / "gaps.tex").read_text()
    assert r"a $-$ b & Sm $\uparrow$ & +0.0000 & $-$0.1000 to +0.1000 \\" in text
    assert r"b $-$ c & Sm $\uparrow$ & \textbf{+0.4500} & +0.4000 to +0.5000 \\" in text


def test_names_stay_text(tmp_path):
    write_scores(tmp_path / "table", [method("=a_b & 5%\n|<i>\\input{x}$", [1.0])], ["Sm"], "", None)
    latex, markdown, csv = ((tmp_path / f"table.{suffix}").read_text("utf-8") for suffix in ("tex", "md", "csv"))
    assert r"=a\_b \& 5\% \textbar{}\textless{}i\textgreater{}\textbackslash{}input\{x\}\$ & 1.000 \\" in latex
    assert r"| =a\_b \& 5% \|\<i\>\\input{x}\$ | 1.000 |" in markdown
    assert "\"'=a_b" in csv
