import csv
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from mmseg_ext.cli.main import main
from mmseg_ext.evaluation.masks import score_mask, summarise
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
        ("maps/a.png", Image.fromarray(np.dstack([DISC, ~DISC, DISC // 3, PREDICTED]))),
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


def test_a_colour_map_is_refused(command, tmp_path, capsys):
    write_image(tmp_path / "maps/a.png", cv2.applyColorMap(PREDICTED, cv2.COLORMAP_JET))
    assert main(command) == 1 and "in colour" in capsys.readouterr().err


def test_a_void_border_is_ignored(command, tmp_path, capsys):
    void = cv2.dilate(DISC, np.ones((3, 3))) > DISC
    write_image(tmp_path / "labels/a.png", np.where(void, np.uint8(255), DISC // 17))
    assert scores_of(command, capsys) == summarise([score_mask(PREDICTED, DISC, void)])


def test_a_named_benchmark_keeps_its_grades_and_its_sizes(command, tmp_path, capsys):
    labels = {"a": cv2.resize(DISC, (82, 61)), "b": DISC // 3}
    for name, label in labels.items():
        write_image(tmp_path / f"maps/{name}.png", PREDICTED)
        write_image(tmp_path / f"PASCAL-S/masks/{name}.png", label)
    assert main([*command[:-1], str(tmp_path / "PASCAL-S/masks"), "--json"]) == 0
    printed = capsys.readouterr()
    expected = summarise([score_mask(cv2.resize(PREDICTED, label.shape[::-1]), label) for label in labels.values()])
    assert json.loads(printed.out) == expected and "1 pair(s) of unequal size" in printed.err


def test_coco_labels_with_a_choice_of_classes(command, tmp_path, capsys):
    square = np.zeros_like(DISC)
    square[10:30, 10:30] = 255
    write_image(tmp_path / "maps/a.png", square)
    write_image(tmp_path / "maps/b.png", square * 0)
    polygons = [[10, 10, 30, 10, 30, 30, 10, 30], [50, 10, 70, 10, 70, 30, 50, 30]]
    export = {
        "images": [
            {"id": index, "file_name": f"{name}.jpg", "height": 60, "width": 80} for index, name in enumerate("ab")
        ],
        "categories": [{"id": 0, "name": "crack"}, {"id": 1, "name": "stain"}],
        "annotations": [{"id": k, "image_id": 0, "category_id": k, "segmentation": [polygons[k]]} for k in (0, 1)],
    }
    (tmp_path / "coco.json").write_text(json.dumps(export))
    command[-1] = str(tmp_path / "coco.json")
    assert scores_of([*command, "--classes", "crack"], capsys)["imageDice"] == 1
    assert scores_of(command, capsys)["Recall"] == 0.5
