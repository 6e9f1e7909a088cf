import csv
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from mmseg_ext.cli.main import main
from mmseg_ext.io.images import write_image

DISC = cv2.circle(np.zeros((60, 80), np.uint8), (40, 30), 20, 255, -1)
PREDICTED = cv2.blur(np.roll(DISC, 3, axis=1), (7, 7))


@pytest.fixture
def command(tmp_path):
    write_image(tmp_path / "maps/a.png", PREDICTED)
    write_image(tmp_path / "labels/a.png", DISC)
    return ["score", "masks", str(tmp_path / "maps"), str(tmp_path / "labels")]


def scores_of(command, capsys):
    assert main([*command, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("labels/a.png", Image.fromarray(DISC // 255)),
        ("labels/a.png", Image.fromarray(DISC > 0)),
        ("labels/a.png", Image.fromarray(DISC).convert("P")),
        ("labels/a.bmp", Image.fromarray(DISC).convert("RGB")),
        ("labels/a.png", Image.fromarray(DISC * np.uint16(257))),
        ("labels/a.JPG", Image.fromarray(DISC)),
        ("maps/a.png", Image.fromarray(PREDICTED * np.uint16(257))),
        ("maps/a.tif", Image.fromarray(PREDICTED / np.float32(255))),
        ("maps/DUTS-TE/a.png", Image.fromarray(PREDICTED)),
    ],
)
def test_files_score_the_same_however_they_were_saved(command, tmp_path, capsys, name, image):
    expected = scores_of(command, capsys)
    assert 0.8 < expected["Sm"] < 1
    (tmp_path / name.split("/")[0] / "a.png").unlink()
    (tmp_path / name).parent.mkdir(exist_ok=True)
    image.save(tmp_path / name)
    assert scores_of(command, capsys) == pytest.approx(expected, abs=1e-9)


def test_a_prediction_of_0_and_1_scores_as_0_and_255(command, tmp_path, capsys):
    scores = []
    for white in (1, 255):
        write_image(tmp_path / "maps/a.png", np.uint8(PREDICTED > 127) * np.uint8(white))
        scores.append(scores_of(command, capsys))
    assert scores[0] == pytest.approx(scores[1])


def test_table_csv_and_plots(command, tmp_path, capsys):
    first = scores_of(command, capsys)
    for folder in ("maps", "labels"):
        write_image(tmp_path / folder / "=1+1, é.png", DISC)
    write_image(tmp_path / "labels/COD10K-NonCAM-1-Amphibian-1.png", DISC * 0)
    assert main([*command, "--csv", str(tmp_path / "all.csv"), "--plots", str(tmp_path / "plots")]) == 0
    assert f"{first['MAE'] / 2:.4f}" in capsys.readouterr().out
    rows = {row["image"]: row for row in csv.DictReader((tmp_path / "all.csv").read_text("utf-8").splitlines())}
    assert {name: float(row["MAE"]) for name, row in rows.items()} == {"'=1+1, é": 0, "a": first["MAE"]}
    assert {path.name for path in (tmp_path / "plots").iterdir()} == {"pr_curve.pdf", "f_curve.pdf", "e_curve.pdf"}


@pytest.mark.parametrize(("name", "cause"), [("labels/b.png", "No prediction"), ("maps/a.png", "line up")])
def test_unpaired_or_mismatched_files_are_named(command, tmp_path, capsys, name, cause):
    write_image(tmp_path / name, DISC.T)
    assert main(command) == 1
    printed = capsys.readouterr()
    assert cause in printed.err and name in printed.err and not printed.out
