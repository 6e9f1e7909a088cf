import csv
import errno
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.io import savemat

from mmseg_ext.cli.main import main
from mmseg_ext.io.images import write_image

RING = cv2.circle(np.zeros((120, 160), np.uint8), (80, 60), 40, 255)
DETECTED = cv2.line(RING.copy(), (10, 10), (30, 100), 255)


@pytest.fixture
def score(tmp_path, capsys):
    """Runs the command on `maps/` against `labels/`, which start with `a.png`: the scores, or the message."""
    write_image(tmp_path / "maps/a.png", DETECTED)
    write_image(tmp_path / "labels/a.png", RING)

    def run(*options):
        status = main(["score", "edges", str(tmp_path / "maps"), str(tmp_path / "labels"), "--json", *options])
        printed = capsys.readouterr()
        return printed.err.splitlines()[-1] if status else json.loads(printed.out)

    return run


@pytest.mark.parametrize("options", [(), ("--no-nms",)])
@pytest.mark.parametrize("form", ["dark on white", "off-white paper", "0 and 1", "mat"])
def test_a_map_scores_the_same_however_it_was_saved(score, tmp_path, form, options):
    expected = score(*options)
    assert 0.7 < expected["ODS"] < 0.9
    (tmp_path / "maps/a.png").unlink()
    if form == "mat":
        savemat(tmp_path / "maps/a.mat", {"result": DETECTED / 255})
    elif form == "off-white paper":
        write_image(tmp_path / "maps/a.png", np.where(DETECTED, np.uint8(0), np.uint8(247)))
    else:
        write_image(tmp_path / "maps/a.png", DETECTED // 255 if form == "0 and 1" else 255 - DETECTED)
    assert score(*options) == expected


def test_tolerance_and_thresholds_take_effect(score, tmp_path):
    write_image(tmp_path / "maps/a.png", np.roll(RING, 4, axis=0))
    assert score("--no-nms")["ODS"] < 0.5
    assert score("--no-nms", "--tolerance", "0.03", "--thresholds", "7", "--out", str(tmp_path))["ODS"] == 1
    assert np.loadtxt(tmp_path / "eval_bdry_thr.txt")[:, 0].tolist() == [k / 8 for k in range(1, 8)]


def test_annotators_may_each_have_a_folder(score, tmp_path):
    (tmp_path / "labels/a.png").unlink()
    write_image(tmp_path / "labels/ann/a.png", RING)
    write_image(tmp_path / "labels/bob/a.png", DETECTED)
    assert score("--no-nms")["ODS"] > 0.99


def test_a_label_with_no_edges_makes_every_prediction_false(score, tmp_path):
    write_image(tmp_path / "labels/a.png", RING * 0)
    assert score("--out", str(tmp_path)).items() >= {"ODS": 0, "OIS": 0, "AP": 0, "AP_paper": 0}.items()


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [("labels/b.png", RING, "No prediction"), ("maps/b.png", RING, "No label"), ("maps/a.png", RING.T, "line up")],
)
def test_unpaired_or_mismatched_files_are_named(score, tmp_path, name, pixels, cause):
    write_image(tmp_path / name, pixels)
    message = score()
    assert cause in message and name in message


def test_missing_folders_and_maps_are_named(score, tmp_path):
    assert "alpha_0.0 is not a folder" in score("--granularities", "3")
    (tmp_path / "maps/a.png").unlink()
    assert "maps holds no" in score()


def test_the_zero_ap_of_binary_maps_is_explained(score, tmp_path, capsys):
    assert score("--no-nms")["AP"] == 0
    main(["score", "edges", str(tmp_path / "maps"), str(tmp_path / "labels"), "--no-nms"])
    assert "binary maps" in capsys.readouterr().err


def test_the_csv_names_each_image(score, tmp_path):
    for folder in ("maps", "labels"):
        write_image(tmp_path / folder / "=b.png", RING)
    first = score("--no-nms", "--no-thinning", "--csv", str(tmp_path / "all.csv"))
    rows = {row["image"]: float(row["F"]) for row in csv.DictReader((tmp_path / "all.csv").read_text().splitlines())}
    ring, detected = np.count_nonzero(RING), np.count_nonzero(DETECTED)
    assert rows == pytest.approx({"'=b": 1, "a": 2 * ring / (ring + detected)})
    assert first["ODS"] == pytest.approx(4 * ring / (3 * ring + detected))


def test_too_much_work_is_refused_with_the_maps_name(score, monkeypatch):
    monkeypatch.setattr("mmseg_ext.ops.matching.MAX_PAIRS", 9)
    assert "a.png: Matching edges" in score()


def test_a_full_disk_is_one_line_and_leaves_no_part_of_a_plot(score, tmp_path, monkeypatch):
    def fill(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert score("--out", str(tmp_path / "out")).endswith(f"No space left on device: '{tmp_path}/out/pr_curve.pdf'")
    assert not list((tmp_path / "out").glob("*.pdf"))
