"""From labels to a tested model, on tiny models."""

import json
import re
import shlex
import shutil
from unittest import mock

import cv2
import numpy as np
import pytest
from mmengine import Config
from mmengine.logging import MessageHub
from mmengine.model import BaseModel

from mmseg_ext.apis.finetune import finetune
from mmseg_ext.apis.finetune.data import Survey, sample_of, split_data, survey
from mmseg_ext.apis.finetune.recipes import mask_recipe
from mmseg_ext.apis.zoo import read_config
from mmseg_ext.engine.visualizer import SoftMapVisualizer
from mmseg_ext.errors import InputError
from tests.support import REPOSITORY, run_tool, scene, write
from tests.tiny_models import command, photo, pixels, tiny_model

COMMANDS = re.findall(r"^(?:mmseg-ext|python tools/).*", (REPOSITORY / "docs/finetune.md").read_text(), re.M)


@pytest.fixture(autouse=True)
def quick_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mmengine.runner.Runner._log_env", lambda *_: None)
    monkeypatch.setattr("yapf.yapflib.yapf_api.FormatCode", lambda text, **_: (text, False))
    forget_runs()


def forget_runs():
    SoftMapVisualizer._instance_dict.clear()
    MessageHub._instance_dict.clear()


def write_set(folder, seeds=range(4), kind="lines"):
    """Discs, whose labels are the discs, their outlines, or nothing."""
    for seed in seeds:
        image, mask = scene(seed)
        label = dict(discs=mask, lines=cv2.Canny(mask, 1, 2), empty=0 * mask)[kind]
        write(folder / f"images/{seed}.png", image)
        write(folder / f"labels/{seed}.png", label)
    return folder


def tune(data, task="mask", **options):
    forget_runs()
    config, checkpoint = tiny_model(task)
    return finetune(task, data, "run", model=config, weights=checkpoint, **options)


@pytest.mark.slow
def test_the_commands_of_the_docs(tmp_path, capsys):
    pytest.importorskip("onnxruntime")
    write_set(tmp_path / "cracks"), write_set(tmp_path / "outlines"), write_set(tmp_path / "more_outlines", [8, 9])
    photo(tmp_path / "photo.jpg")
    for line in COMMANDS:
        forget_runs()
        program, *words = shlex.split(line.replace("--minutes 10", "--minutes 0.005").replace("=5000", "=12"))
        if program == "python":
            runner = run_tool(words[0].removeprefix("tools/").removesuffix(".py"), *words[1:])
            continue
        if words[0] == "finetune":
            words += [*tiny_model(words[1]).options, *([] if "--minutes" in words else ["--steps", 2])]
        assert command(*words) == 0, line
    printed = capsys.readouterr().out
    for run, score in (("run", "Dice"), ("edge_run", "ODS")):
        report = (tmp_path / run / "report.txt").read_text()
        assert report in printed and re.search(rf"{score}.*before.*after.*best threshold", report, re.S)
        assert pixels(tmp_path / run / "worst.png").shape[1] > 4 * 64
    assert "on 2 test images" in report
    assert f"after  | {runner.scores['Dice']:.4f}" in (tmp_path / "run/report.txt").read_text()
    assert pixels(tmp_path / "out/photo.png").shape[:2] == (48, 64) and (tmp_path / "cracks.onnx").exists()


def test_a_stopped_run_goes_on_after_a_move_and_a_finished_one_stays(tmp_path):
    data, train_step, steps = write_set(tmp_path / "data"), BaseModel.train_step, []

    def counted(*args, **kwargs):
        steps.append(None)
        if len(steps) == 3:
            raise KeyboardInterrupt
        return train_step(*args, **kwargs)

    with mock.patch.object(BaseModel, "train_step", counted):
        with pytest.raises(KeyboardInterrupt):
            tune(data, steps=3)
        (moved := tmp_path / "elsewhere").mkdir()
        shutil.move("run", moved)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(moved)
            report = tune(data, steps=3)
            assert report.steps == 3 and len(steps) == 4 and not (tmp_path / "run").exists()
            assert tune(data) == report and len(steps) == 4
            with pytest.raises(InputError, match="holds a run whose data is"):
                tune(write_set(tmp_path / "other"))
    config = Config.fromfile(moved / "run/config.py")
    assert config.model.type == "DetailMaskSegmentor" and config.train_cfg.max_iters == 3


def test_a_run_inside_its_data_that_stopped_in_its_only_validation_goes_on(tmp_path):
    for seed in range(4):
        image, mask = scene(seed)
        write(tmp_path / f"{seed}.png", image), write(tmp_path / f"{seed}_mask.png", mask)
    with mock.patch("mmengine.runner.ValLoop.run", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        tune(".", steps=1)
    assert tune(".") == tune(".") and (tmp_path / "run/best_Dice_iter_1.pth").exists()


def test_whole_objects_from_coco_polygons_with_a_choice_of_classes(tmp_path):
    for seed in range(4):
        photo(tmp_path / f"data/{seed}.png", seed)
    shapes = {1: [8, 4, 56, 4, 56, 44, 8, 44], 2: [0, 0, 2, 0, 2, 40, 0, 40]}
    coco = dict(
        images=[dict(id=n, file_name=f"{n}.png", height=48, width=64) for n in range(4)],
        categories=[dict(id=1, name="box"), dict(id=2, name="wire")],
        annotations=[
            dict(id=10 * n + kind, image_id=n, category_id=kind, segmentation=[points])
            for n in range(4)
            for kind, points in shapes.items()
        ],
    )
    (tmp_path / "data/coco.json").write_text(json.dumps(coco))
    assert tune("data/coco.json", steps=1, classes=["box"]).steps == 1
    config = Config.fromfile("run/config.py")
    assert config.model.type == "MaskSegmentor" and config.test_dataloader.dataset.classes == ["box"]


@pytest.mark.parametrize(
    ("side", "width", "share", "scale"),
    [(400, 3, 0.02, 1), (4000, 4, 0.001, 1), (4000, 40, 0.01, 0.25), (448, 15, 0.3, None), (4000, 500, 0.02, None)],
)
def test_the_labels_choose_the_recipe_and_its_scale(side, width, share, scale):
    labels = Survey(np.array([side**2]), np.array([width]), np.array([share]), empty_share=0.8)
    entries = mask_recipe(read_config("bed_sam2/rgb_hierat_duts.py"), labels, gpu=False).entries
    steps = {step["type"]: step for step in (*entries["train_pipeline"], *entries["test_pipeline"])}
    assert ("Squash" in steps) == (scale is None)
    if scale:
        assert steps["RandomObjectCrop"]["scale"] == steps.get("Resize", {}).get("scale_factor", 1) == scale
        assert steps["RandomObjectCrop"]["empty_prob"] == 0.125


def test_the_survey_measures_discs_and_counts_empty_images(tmp_path):
    write_set(write_set(tmp_path / "data", range(3), "discs"), range(3, 9), "empty")
    dataset = split_data("mask", str(tmp_path / "data"), str(write_set(tmp_path / "val")), None, {}).train
    found = survey(dataset, "mask")
    np.testing.assert_allclose(found.widths, np.sqrt(found.shares * 48 * 64 / np.pi), rtol=0.06)
    assert found.empty_share == 6 / 9
    assert sum(index < 3 for index in sample_of(dataset, "mask", 3)) == 2


def test_validation_and_test_images_are_never_trained_on(tmp_path):
    data, other = str(write_set(tmp_path / "data")), str(write_set(tmp_path / "other"))
    assert split_data("mask", data, other, None, {}).train.config["split"] == "all"
    with pytest.raises(InputError, match="trained on and scored too"):
        split_data("mask", data, None, data, {})


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent -o run", "absent does not exist"),
        ("data -o data", "holds other files"),
        ("data -o run --minutes 0", "above zero"),
        ("data -o run --minutes nan", "above zero"),
        ("blank -o run", "marks anything"),
        ("data -o run --val blank", "marks anything"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(words, message, tmp_path, capsys):
    write_set(tmp_path / "data"), write_set(tmp_path / "blank", kind="empty")
    assert command("finetune", "mask", *words.split(), *tiny_model("mask").options) == 1
    assert message in capsys.readouterr().err.splitlines()[-1] and not (tmp_path / "run").exists()
