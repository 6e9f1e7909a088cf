import importlib.metadata
import json
import subprocess
import sys
from pathlib import Path

import pytest

from mmseg_ext.stack import refuse_both_stacks

LITE = any(importlib.metadata.distributions(name="mmcv-lite"))
HEAVY = {"transformers", "peft", "numba", "segment_anything", "huggingface_hub", "matplotlib.pyplot", "gradio"}


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


@pytest.mark.skipif(LITE, reason="with mmcv-lite, mmseg alone cannot import its models")
def test_importing_the_plugin_changes_nothing_stock():
    report = json.loads(python(Path(__file__).with_name("stock_run.py")).stdout.splitlines()[-1])
    # The wrapper is MMEngine's own wherever MMEngine has one.
    assert report == dict(changed=["optim_wrapper/AmpOptimWrapper"], same_result=True)


def test_importing_is_quiet_and_leaves_the_heavy_libraries_for_later():
    program = "import sys, mmengine.optim; old = set(sys.modules); import mmseg_ext; print(*set(sys.modules) - old)"
    run = python("-c", program)
    assert "mmseg.models" in run.stdout.split() and not HEAVY & set(run.stdout.split())
    assert "MultiScaleDeformableAttention" not in run.stderr


@pytest.mark.parametrize("rivals", [("onedl_mmsegmentation", "mmsegmentation"), ("onedl_mmcv", "mmcv_lite")])
def test_both_stacks_in_one_folder_are_refused(rivals, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / f"{rivals[0]}-1.dist-info").mkdir()
    refuse_both_stacks()
    monkeypatch.syspath_prepend(both := tmp_path / "both")
    for name in rivals:
        (both / f"{name}-1.dist-info").mkdir(parents=True)
    with pytest.raises(ImportError, match=r"both installed.*pip uninstall"):
        refuse_both_stacks()


@pytest.mark.skipif(not LITE, reason="needs mmcv-lite")
def test_missing_operators_say_so_when_they_are_called():
    import torch
    from mmcv.ops import nms

    with pytest.raises(NotImplementedError, match="mmcv-lite has no compiled operator nms"):
        nms(torch.zeros(1, 4), torch.zeros(1), 0.5)
