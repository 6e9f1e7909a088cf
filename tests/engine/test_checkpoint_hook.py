import errno
import os
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import torch

from mmseg_ext.engine.checkpoint_hook import SafeCheckpointHook
from tests.support import BED_SAM2, SAUGE, last_checkpoint, run_tool, tiny_config


def read(path):
    return torch.load(path, weights_only=True)


@pytest.mark.parametrize("name", [SAUGE, BED_SAM2])
def test_checkpoints_are_plain_and_resume_whole(name, tmp_path):
    first = run_tool("train", config := tiny_config(name, tmp_path))
    saved = read(last_checkpoint(config))
    assert any(key.endswith("running_var") for key in saved["state_dict"]) or name == SAUGE

    resumed = run_tool("train", config, "--resume")
    torch.testing.assert_close(resumed.model.state_dict(), first.model.state_dict(), rtol=0, atol=0)
    states = [runner.optim_wrapper.state_dict()["state"] for runner in (first, resumed)]
    torch.testing.assert_close(*states, rtol=0, atol=0)
    assert resumed.param_schedulers[0].state_dict() == first.param_schedulers[0].state_dict()

    longer = run_tool("train", tiny_config(name, tmp_path, steps=4), "--resume")
    assert read(last_checkpoint(config))["optimizer"]["state"][0]["step"] == longer.iter == 2 * first.iter
    assert sorted(path.stem[-1] for path in tmp_path.glob("work/*.pth")) == ["2", "3", "4"]


@pytest.fixture
def hooked(tmp_path):
    """A runner after two steps that keeps one checkpoint and the best, and its hook."""
    keep = {"default_hooks.checkpoint": dict(max_keep_ckpts=1, save_best="ODS", rule="greater")}
    runner = run_tool("train", tiny_config(SAUGE, tmp_path, **keep))
    return runner, next(hook for hook in runner.hooks if isinstance(hook, SafeCheckpointHook))


def test_a_kill_at_any_write_leaves_a_whole_last_and_best_checkpoint(hooked, tmp_path, monkeypatch):
    runner, hook = hooked
    hook.after_val_epoch(runner, {"ODS": np.float64(0.1)})
    moments = count()

    def inspected(change):
        def inspect_and_change(*args, **kwargs):
            info = read((tmp_path / "work/last_checkpoint").read_text())["message_hub"]["runtime_info"]
            assert read(info["best_ckpt"])["state_dict"] and next(moments) >= 0
            return change(*args, **kwargs)

        return inspect_and_change

    for owner, name in ((os, "fsync"), (Path, "replace"), (Path, "unlink")):
        monkeypatch.setattr(owner, name, inspected(getattr(owner, name)))
    hook.after_train_iter(runner, 0)
    runner.train_loop._iter += 1
    hook.after_val_epoch(runner, {"ODS": np.float64(0.2)})
    assert next(moments) > 10
    assert sorted(path.name for path in tmp_path.glob("work/*.pth")) == ["best_ODS_iter_3.pth", "iter_3.pth"]


@pytest.mark.parametrize("failing", ["mmengine.fileio.LocalBackend.put", "pathlib.Path.write_text"])
def test_a_full_disk_loses_nothing(failing, hooked, tmp_path, monkeypatch):
    def write_half(*args):
        Path(args[-1] if failing.endswith("put") else args[0]).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    config = tiny_config(SAUGE, tmp_path, steps=3, **{"default_hooks.checkpoint.max_keep_ckpts": 1})
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"No space left.*--resume"):
        patch.setattr(failing, write_half)
        run_tool("train", config, "--resume")
    assert read(last_checkpoint(config))["meta"]["iter"] == 2

    (tmp_path / "work/.killed.partial.pth").write_bytes(b"half")
    assert run_tool("train", config, "--resume").iter == 3
    assert [path.name for path in (tmp_path / "work").iterdir() if path.suffix == ".pth"] == ["iter_3.pth"]
