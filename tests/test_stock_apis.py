"""mmseg's own inferencer, `init_model` and `get_flops.py`, on every config, with a small backbone."""

import runpy
from argparse import Namespace
from functools import cache
from pathlib import Path

import mmseg
import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.registry import init_default_scope
from mmseg.registry import MODELS

from mmseg_ext.apis.zoo import task_of
from mmseg_ext.engine.settings import settings_of
from mmseg_ext.models import GranularityHead
from tests.depth_helpers import save_depth_model
from tests.support import REPOSITORY, scene, tiny, write

pytestmark = pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*dataset_meta")
NAMES = sorted(f"{m}/{p.name}" for m in ("sauge", "bed_sam2", "reuse") for p in REPOSITORY.glob(f"configs/{m}/*.py"))
_TRIED = set()


@cache
def count_flops():
    return runpy.run_path(str(Path(mmseg.__file__).parent / ".mim/tools/analysis_tools/get_flops.py"))["inference"]


@pytest.fixture(scope="module")
def depth_model(tmp_path_factory):
    save_depth_model(folder := tmp_path_factory.mktemp("depth") / "model")
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_stock_functions_run_the_config(name, depth_model, tmp_path, monkeypatch):
    from mmseg.apis import MMSegInferencer, init_model

    monkeypatch.setenv("BED_SIZE", "64")
    monkeypatch.setenv("BED_DEPTH_MODEL", str(depth_model))
    cfg = Config.fromfile(REPOSITORY / "configs" / name)
    cfg.model = tiny(cfg.model)
    (config := tmp_path / "config.py").write_text("\n".join(f"{k} = {v!r}" for k, v in cfg.to_dict().items()))
    init_default_scope("mmseg")
    torch.save(MODELS.build(cfg.model).state_dict(), weights := str(tmp_path / "bare.pth"))

    image, mask = scene(0)
    write(path := tmp_path / "photo.png", image)
    write(tmp_path / "depth.png", mask)
    inputs = [str(path), image]
    if any(step.get("source") == "sensor" for step in cfg.test_pipeline):
        inputs = [dict(img_path=str(path), depth_path=str(tmp_path / "depth.png")), dict(img=image, depth=mask)]
    from_file, from_array = MMSegInferencer(str(config), weights, device="cpu")(inputs, return_datasamples=True)
    assert from_file.pred_sem_seg.shape == (48, 64)
    np.testing.assert_allclose(from_file.seg_logits.data, from_array.seg_logits.data, atol=0.02)

    # Many configs differ only in their data and schedule.
    if (model := repr(settings_of(cfg)["model"])) not in _TRIED:
        _TRIED.add(model)
        torch.testing.assert_close(init_model(config, weights, "cpu").state_dict(), torch.load(weights))
        result = count_flops()(Namespace(config=config, shape=[64, 96], cfg_options=None), None)
        assert float(result["flops"].rstrip("KMG")) > 0


def test_a_subclass_of_a_head_keeps_its_task():
    MODELS.register_module("MyHead", force=True, module=type("MyHead", (GranularityHead,), {}))
    assert task_of(dict(model=dict(decode_head=dict(type="MyHead")))) == "edges"
