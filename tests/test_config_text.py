"""Every config says what runs."""

import functools
import re

import pytest
import torch
from mmengine import Config
from mmengine.registry import DefaultScope
from mmseg.registry import PARAM_SCHEDULERS

import mmseg_ext.engine.schedulers  # noqa: F401
from tests.support import REPOSITORY, stepped_rates

FILES = sorted(path.relative_to(REPOSITORY / "configs").as_posix() for path in REPOSITORY.glob("configs/**/*.py"))
WHOLE = [name for name in FILES if not name.startswith("_base_")]


@functools.cache
def read(name):
    return Config.fromfile(REPOSITORY / "configs" / name)


def pipelines(dataset):
    inner = dataset.get("datasets") or ([dataset["dataset"]] if "dataset" in dataset else [])
    return [found for part in inner for found in pipelines(part)] if inner else [dataset.get("pipeline")]


@pytest.mark.parametrize("name", FILES)
def test_no_step_is_reached_by_its_index_and_no_variable_is_substituted(name):
    assert not re.findall(r"pipeline\[-?\d|\{\{\s*\$|^import os", (REPOSITORY / "configs" / name).read_text(), re.M)


@pytest.mark.parametrize("name", WHOLE)
def test_the_loaders_use_each_pipeline_variable(name):
    cfg = read(name)
    for stage in ("train", "val", "test"):
        if (loader := cfg.get(f"{stage}_dataloader")) and f"{stage}_pipeline" in cfg:
            assert cfg[f"{stage}_pipeline"] in pipelines(loader.dataset)
    used = [steps for key in cfg if key.endswith("_dataloader") and cfg[key] for steps in pipelines(cfg[key].dataset)]
    assert all(
        cfg[key] in used for key in cfg if key.endswith("_pipeline") and key != "tta_pipeline" and cfg.get("train_cfg")
    )


@pytest.mark.parametrize("name", WHOLE)
def test_only_loaders_with_workers_keep_them(name):
    loaders = [loader for key, loader in read(name).items() if key.endswith("_dataloader") and loader]
    assert loaders and all(loader.get("num_workers") or not loader.get("persistent_workers") for loader in loaders)


def rates(schedule, steps):
    """As the runner builds and steps a schedule for a run of this length."""
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    with DefaultScope.overwrite_default_scope("mmseg"):
        parts = [PARAM_SCHEDULERS.build({"end": steps, **part, "optimizer": optimizer}) for part in schedule]
    return stepped_rates(optimizer, parts, steps)


@pytest.mark.parametrize("name", WHOLE)
def test_the_schedule_follows_the_length_of_the_run(name):
    schedule = read(name).get("param_scheduler") or []
    schedule = schedule if isinstance(schedule, list) else [schedule]
    for steps in (1, 2, 10):
        assert max(rates(schedule, steps)) > 0.5
    assert rates(schedule, 100)[13::10] == pytest.approx(rates(schedule, 200)[26::20], rel=0.1, abs=0.05)
    assert not schedule or rates(schedule, 100)[-1] < 0.15


VARIABLES = ("MMSEG_EXT_DATA", "MY_DATA", "BED_DEPTH_MODEL")


@pytest.mark.parametrize(
    "name", [n for n in FILES if re.search("|".join(VARIABLES), (REPOSITORY / "configs" / n).read_text())]
)
def test_variables_take_windows_paths(name, monkeypatch):
    for variable in VARIABLES:
        monkeypatch.setenv(variable, path := r"D:\data\new 'one'\1")
    cfg = Config.fromfile(REPOSITORY / "configs" / name)
    assert repr(path)[1:-1] in repr(cfg.to_dict())


def test_a_config_that_edits_an_inherited_pipeline_by_index_still_works(tmp_path):
    (tmp_path / "mine.py").write_text(
        f"_base_ = {str(REPOSITORY / 'configs/bed_sam2/bed_sam2_hieral_rgbd_sample.py')!r}\n"
        "_base_.train_dataloader.dataset.pipeline[3].kind = 'raw'\n"
    )
    step = Config.fromfile(tmp_path / "mine.py").train_dataloader.dataset.pipeline[3]
    assert (step.type, step.source, step.kind) == ("AddDepthChannel", "sensor", "raw")
