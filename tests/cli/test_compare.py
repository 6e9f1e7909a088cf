import csv
import json
import re
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest

from mmseg_ext.cli.main import main
from mmseg_ext.evaluation import sheets
from mmseg_ext.evaluation.edges import score_edge_folder
from mmseg_ext.io.photos import read_image
from tests.support import REPOSITORY, scene, write

PAGE = (REPOSITORY / "docs/compare.md").read_text()
EDGES, MASKS = (shlex.split(line)[1:] for line in re.findall(r"^mmseg-ext .*", PAGE, re.MULTILINE))


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """Those of the page. `ours` is better on every image, and the other method is at its worst on the last."""
    monkeypatch.chdir(tmp_path)
    for seed in range(4):
        photo, mask = scene(seed, (120, 160))
        outline = cv2.Canny(mask, 1, 2)
        smooth = cv2.GaussianBlur(outline, (0, 0), 0.7)
        files = {"photos": photo, "masks": mask, "edge-labels/ann": outline, "edge-labels/bob": np.roll(outline, 2, 0)}
        files |= {"edges/ours": smooth, "edges/pidinet": 255 - np.roll(smooth, 2 + 3 * seed, 1)}
        files |= {"predicted/ours": cv2.blur(mask, (3, 3)), "predicted/u2net": np.roll(mask, 2 + 3 * seed, 1)}
        for folder, pixels in files.items():
            write(tmp_path / folder / f"{seed}.png", pixels)
    Path("published/rcf").mkdir(parents=True)
    Path("published/rcf/eval_bdry.txt").write_text("0.5 0.6 0.6 0.6 0.7 0.7 0.7 0.55 0.9\n")
    Path("published/rcf/eval_bdry_thr.txt").write_text("0.25 0.8 0.4 0.53\n0.5 0.6 0.6 0.6\n0.75 0 0 0\n")


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def test_the_pages_edge_command(capsys):
    assert main(EDGES) == 0
    assert "RCF (published)" in capsys.readouterr().out
    annotators, ours, other, published = rows("edge-report/table.csv")
    assert annotators["method"] == "Annotators" and 0 < float(annotators["ODS"]) < 1
    assert published == {"method": "RCF", "ODS": "0.6", "OIS": "0.7", "AP": "0.55"}
    for row, folder in ((ours, "edges/ours"), (other, "edges/pidinet")):
        assert float(row["OIS"]) == score_edge_folder(folder, "edge-labels")["OIS"]
    assert f"| Ours | **{float(ours['ODS']):.3f}** |" in Path("edge-report/table.md").read_text("utf-8")
    gap = rows("edge-report/differences.csv")[0]
    assert float(gap["difference"]) == float(ours["ODS"]) - float(other["ODS"])
    assert 0 < float(gap["low"]) < float(gap["difference"]) < float(gap["high"])
    assert b"Type3" not in Path("edge-report/pr_curve.pdf").read_bytes()
    assert {path.name for path in Path("edge-report").glob("*.png")} == {
        *("pr_curve.png", "grid.png", "worst_1_Ours.png", "worst_2_PiDiNet_2021_.png")
    }


def test_the_pages_mask_command(capsys):
    assert main([*MASKS, "--rows", "1"]) == 0
    capsys.readouterr()
    assert main(["score", "masks", "predicted/ours", "masks", "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert rows("mask-report/table.csv")[0] == {"method": "Ours"} | {key: str(scores[key]) for key in MASKS[-4:]}
    assert "Ours & " + " & ".join(rf"\textbf{{{scores[key]:.3f}}}" for key in MASKS[-4:]) in Path(
        "mask-report/table.tex"
    ).read_text("utf-8")
    dice = [float(row["Dice"]) for row in rows("mask-report/images.csv") if row["method"] == "U2-Net"]
    sheet = read_image("mask-report/worst_2_U2-Net.png")
    right, false, missed = ((sheet == colour).all(-1).sum() for colour in (sheets.RIGHT, sheets.FALSE, sheets.MISSED))
    assert 2 * right / (2 * right + false + missed) == pytest.approx(min(dice), abs=0.03)


def test_the_pages_python(capsys):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    assert "Ours - U2-Net" in capsys.readouterr().out and Path("report/grid.png").is_file()


def test_our_own_toolbox_files_are_read_back_and_another_set_is_noticed(capsys):
    scores = score_edge_folder("edges/ours", "edge-labels", output_dir="lr=1")
    for path in (*Path().glob("edge-labels/*/3.png"), Path("edges/ours/3.png")):
        path.unlink()
    assert main(["compare", "edges", "edge-labels", "a=b=lr=1/eval_bdry.txt", "edges/ours", "-o", "out"]) == 0
    assert "a=b on 4, ours on 3" in capsys.readouterr().err
    assert float(rows("out/table.csv")[1]["ODS"]) == pytest.approx(scores["ODS"], abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("A=edges/ours A=edges/pidinet", "Two methods are called A"),
        ("A=nowhere", "names no folder"),
        ("A=edges/ours B=photos/0.png", "rows of 8 numbers"),
        ("A=edges/ours --columns Dice", "choose from ODS"),
        ("A=edges/ours --show 0", "--images"),
        ("A=edges/ours --images photos --show 9", "no image 9"),
        ("A=edges/ours -o edges/ours", "would mix"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(arguments, cause, capsys):
    before = set(Path().rglob("*"))
    assert main(["compare", "edges", "edge-labels", "-o", "out", *arguments.split()]) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1] and set(Path().rglob("*")) == before
