"""Each training command in docs/bed-sam2.md parses, and builds the datasets that it is meant to."""

import argparse
import os
import shlex
from pathlib import Path
from unittest.mock import patch

import pytest
from mmengine import Config, DictAction
from mmengine.registry import DefaultScope
from mmseg.registry import DATASETS

from benchmarks.pipeline import measure
from mmseg_ext.io.benchmarks import LAYOUTS
from tests.depth_helpers import save_depth_model, write_set

REPOSITORY = Path(__file__).resolve().parents[1]
PAGE = (REPOSITORY / "docs/bed-sam2.md").read_text()
TRAIN = "python tools/train.py"


def commands(text):
    return [line for line in text.splitlines() if TRAIN in line]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for name in (*LAYOUTS, "shoes", "RGBD-sample"):
        write_set(root / name, depth="depth")
    model = save_depth_model(root / "model")
    return dict(MMSEG_EXT_DATA=str(root), MMSEG_EXT_CACHE=str(root / "cache"), BED_DEPTH_MODEL=model)


def load(command, environment):
    variables, _, arguments = command.partition(TRAIN)
    parser = argparse.ArgumentParser()
    parser.add_argument("config")
    parser.add_argument("--work-dir")
    parser.add_argument("--cfg-options", nargs="+", action=DictAction, default={})
    args = parser.parse_args(shlex.split(arguments))
    with patch.dict(os.environ, environment | dict(item.split("=") for item in variables.split())):
        config = Config.fromfile(REPOSITORY / args.config)
    config.merge_from_dict(args.cfg_options)
    return config


def first_samples(config, environment):
    """Of training, testing, inference and test-time augmentation."""
    test = config.test_dataloader.dataset
    datasets = [config.train_dataloader.dataset, test]
    datasets += [{**test, "pipeline": config[name]} for name in ("test_pipeline", "tta_pipeline")]
    with patch.dict(os.environ, environment), DefaultScope.overwrite_default_scope("mmseg"):
        # Serialising would run the garbage collector, which takes longer than all the rest.
        *plain, augmented = (DATASETS.build({**dataset, "serialize_data": False})[0] for dataset in datasets)
    return [*plain, {key: views[2] for key, views in augmented.items()}]


@pytest.mark.parametrize("command", dict.fromkeys(commands(PAGE)))
def test_documented_command(command, environment):
    config = load(command, environment)
    variables = dict(item.split("=") for item in command.partition(TRAIN)[0].split())
    size, channel = int(variables.get("BED_SIZE", 352)), variables.get("BED_CHANNEL", "monocular/cumulative")
    assert config.train_dataloader.batch_size == {352: 24, 512: 12, 1024: 3}[size]
    samples = first_samples(config, environment)
    for sample in samples:
        assert sample["inputs"].shape == (config.model.backbone.in_channels, size, size)
        assert sample["data_samples"].get("depth_channel", "none") == channel
    assert [sample["data_samples"].gt_sem_seg.shape for sample in samples] == [(size, size)] + [(30, 40)] * 3


@pytest.mark.parametrize(("table", "rows"), [(1, 10), (2, 4), (3, 5), (4, 6), (5, 3)])
def test_each_table_has_a_command_for_each_row(table, rows):
    assert len(set(commands(PAGE.split(f"### Table {table}")[1].split("\n##")[0]))) == rows


@pytest.mark.parametrize(
    ("name", "channel"), [("duts_released", "monocular/released"), ("rgbd_sample", "sensor/cumulative")]
)
def test_a_variant_changes_the_channel_of_every_pipeline(name, channel, environment):
    config = load(f"{TRAIN} configs/bed_sam2/bed_sam2_hieral_{name}.py", environment)
    assert {sample["data_samples"].depth_channel for sample in first_samples(config, environment)} == {channel}


def test_the_benchmark_measures_each_channel(tmp_path):
    rows = measure(str(write_set(tmp_path, depth="depth")), "sensor", samples=10)
    assert [row["channel"] for row in rows] == ["none", "sensor/raw", "sensor/cumulative", "sensor/released"]
