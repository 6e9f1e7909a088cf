"""Every config of the two methods trains and tests through the stock tools, with a small backbone."""

import math
import shutil

import cv2
import pytest
import torch
from mmengine import Config
from mmseg.registry import MODELS

from tests.depth_helpers import save_depth_model
from tests.support import (
    REPOSITORY,
    last_checkpoint,
    run_tool,
    scene,
    tiny,
    tiny_config,
    write,
    write_bsds,
    write_masks,
)
from tests.tiny_models import tiny_model

CONFIGS = sorted(
    f"{p.parent.name}/{p.name}" for m in ("sauge", "bed_sam2") for p in REPOSITORY.glob(f"configs/{m}/*.py")
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write_bsds(root)
    for name in (
        "DUTS-TR",
        "DUTS-TE",
        "NJU2K-TR",
        "NLPR-TR",
        "SIP",
        "CAMO-TR",
        "COD10K-TR",
        "NC4K",
        "RGBD-sample",
        "my_masks",
    ):
        write_masks(root / name, count=5)
    for seed in range(5):
        image, mask = scene(seed)
        for images, label in (
            ("my_edges/images", f"my_edges/labels/{seed}.png"),
            ("Multicue/images", f"Multicue/ground-truth/images/edges/{seed}.1.png"),
            ("BIPED/edges/imgs/train/rgbr/real", f"BIPED/edges/edge_maps/train/rgbr/real/{seed}.png"),
            ("BIPED/edges/imgs/test/rgbr", f"BIPED/edges/edge_maps/test/rgbr/{seed}.png"),
            ("NYUD/test/Images", f"NYUD/test/GT/{seed}.png"),
            ("PASCAL/aug_data", f"PASCAL/aug_gt/{seed}.png"),
        ):
            write(root / images / f"{seed}.png", image)
            write(root / label, cv2.Canny(mask, 1, 2))
    (root / "PASCAL/train_pair.lst").write_text("aug_data/0.png aug_gt/0.png\naug_data/1.png aug_gt/1.png\n")
    shutil.copytree(root / "my_edges", root / "shapes")
    save_depth_model(root / "depth_model")
    return root


def untrained(config, path):
    """A checkpoint that fits the config."""
    model = tiny(Config.fromfile(config).model)
    model.data_preprocessor = None
    torch.save({"state_dict": MODELS.build(model).state_dict(), "meta": {}}, path)
    return path


@pytest.mark.parametrize("name", CONFIGS)
def test_config_trains_and_tests(name, data, tmp_path, monkeypatch):
    monkeypatch.setenv("MMSEG_EXT_DATA", str(data))
    monkeypatch.setenv("BED_DEPTH_MODEL", str(data / "depth_model"))
    cfg = Config.fromfile(REPOSITORY / "configs" / name)
    if cfg.train_dataloader is None:
        cfg.model = tiny(cfg.model)
        cfg.dump(config := tmp_path / "config.py")
        checkpoint = untrained(config, tmp_path / "given.pth")
    else:
        # Each schedule keeps its own length, since a warm-up or a cycle does not fit one step.
        schedule = cfg.get("param_scheduler")
        if isinstance(schedule, list):
            schedule = [{"end": cfg.train_cfg.max_iters, **part} for part in schedule]
        options = {"param_scheduler": schedule, "test_dataloader.dataset.indices": 1}
        if parts := cfg.train_dataloader.dataset.get("datasets"):
            options["train_dataloader.dataset.datasets"] = [dict(p, indices=2) if "indices" in p else p for p in parts]
        else:
            options["train_dataloader.dataset.indices"] = 2
        if cfg.load_from:
            options["load_from"] = str(untrained(REPOSITORY / "configs" / name, tmp_path / "start.pth"))
        if "base" in cfg.model:
            options["model.base"] = str(tiny_model("mask").checkpoint)
        if "teacher" in cfg.model:
            teacher = tiny_config(cfg.model.teacher.config, tmp_path / "teacher")
            checkpoint = untrained(teacher, tmp_path / "teacher.pth")
            options["model.teacher"] = dict(config=str(teacher), checkpoint=str(checkpoint))
        config = tiny_config(name, tmp_path, steps=1, **options)
        runner = run_tool("train", config)
        assert math.isfinite(runner.message_hub.get_scalar("train/loss").current())
        checkpoint = last_checkpoint(config)
        assert "optimizer" in torch.load(checkpoint, weights_only=True)
    scores = run_tool("test", config, checkpoint, "--work-dir", tmp_path).scores
    assert 0 <= scores["ODS" if name.startswith("sauge") else "Sm"] <= 1


def test_fine_tuning_starts_from_the_last_step_of_pre_training():
    for size in ("vitb", "vitl"):
        first, second = (
            Config.fromfile(REPOSITORY / f"configs/sauge/sauge_{size}_{n}.py") for n in ("voc", "voc_bsds")
        )
        assert second.load_from == f"work_dirs/sauge_{size}_voc/iter_{first.train_cfg.max_iters}.pth"


def test_a_one_cycle_schedule_resumes(data, tmp_path, monkeypatch):
    monkeypatch.setenv("MMSEG_EXT_DATA", str(data))
    config = tiny_config(
        "sauge/sauge_vitb_demo.py",
        tmp_path,
        steps=4,
        param_scheduler=[dict(type="OneCycleLR", eta_max=1e-3, by_epoch=False)],
    )
    whole = run_tool("train", config).message_hub.get_scalar("train/lr").data[0]
    resumed = run_tool("train", config, "--resume", "--cfg-options", f"load_from={tmp_path}/work/iter_2.pth")
    assert resumed.message_hub.get_scalar("train/lr").data[0].tolist() == whole[2:].tolist()
