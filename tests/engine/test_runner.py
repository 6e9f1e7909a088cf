"""What the stock tools print, and leave in the work folder."""

import errno
import logging
import sys
from unittest import mock

import pytest
from mmengine.logging import MessageHub

from mmseg_ext.engine.stock_tools import run_stock_tool
from mmseg_ext.engine.visualizer import SoftMapVisualizer
from tests.support import BED_SAM2, last_checkpoint, tiny_config


@pytest.fixture
def tool(capsys):
    """Runs a tool, and returns the lines that it printed."""

    def run(name, *arguments):
        SoftMapVisualizer._instance_dict.clear()
        MessageHub._instance_dict.clear()
        with (
            mock.patch.object(sys, "argv", [name, *map(str, arguments)]),
            mock.patch.dict("os.environ"),
            mock.patch.dict("mmengine.logging.MMLogger._instance_dict", clear=True),
            mock.patch("mmengine.runner.runner.collect_env", dict),
            mock.patch("yapf.yapflib.yapf_api.FormatCode", lambda text, **_: (text, False)),
        ):
            run_stock_tool(name)
        return capsys.readouterr().out.splitlines()

    return run


def test_the_tools_print_progress_and_a_table_and_log_the_rest(tool, tmp_path):
    lines = tool("train", config := tiny_config(BED_SAM2, tmp_path, steps=1))
    assert len(lines) < 12 and sum("loss: " in line for line in lines) == 2
    assert str(last_checkpoint(config)) in lines[-2]

    lines = tool("test", config, last_checkpoint(config), "--work-dir", tmp_path / "test")
    assert len(lines) < 20 and any("Sm" in line for line in lines[-10:]) and lines[-1].endswith(("+", "|"))
    (log,) = tmp_path.glob("test/*/*.log")
    assert str(log) in lines[0] and "train_dataloader" in log.read_text()

    everything = tool("test", config, last_checkpoint(config), "--cfg-options", "log_level=DEBUG")
    assert any("train_dataloader" in line for line in everything)


def test_a_metric_without_a_table_gets_one(tool, trained, tmp_path, monkeypatch):
    monkeypatch.setattr("mmengine.runner.TestLoop.run_iter", lambda *_: None)
    monkeypatch.setattr("mmengine.evaluator.Evaluator.evaluate", lambda *_: {"mine": 0.123456})
    assert tool("test", *trained, "--work-dir", tmp_path)[-2].split() == ["|", "mine", "|", "0.1235", "|"]


@pytest.mark.parametrize("failing", ["logging.FileHandler.flush", "mmengine.config.Config.dump", "os.makedirs"])
def test_a_full_disk_at_the_start_is_one_line(failing, tool, tmp_path, capsys):
    config = tiny_config(BED_SAM2, tmp_path)
    full = OSError(errno.ENOSPC, "No space left on device")
    with mock.patch(failing, side_effect=full), pytest.raises(SystemExit, match=r"^error: .*No space left on device$"):
        tool("train", config)
    assert logging.raiseExceptions and not capsys.readouterr().err


def test_a_test_leaves_the_saved_config_that_it_was_given(tool, tmp_path):
    tool("train", config := tiny_config(BED_SAM2, tmp_path, steps=1))
    saved = tmp_path / "work" / config.name
    text = saved.read_text()
    tool("test", saved, last_checkpoint(config), "--cfg-options", "test_dataloader.dataset.indices=1")
    assert saved.read_text() == text
