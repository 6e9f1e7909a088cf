"""Every config in configs/reuse, trained and tested through the stock tools."""

import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmseg.registry import MODELS

from mmseg_ext.models.backbones import hiera, sam_modules
from tests.support import REPOSITORY, last_checkpoint, run_tool, scene, tiny_config, write, write_bsds, write_masks

NAMES = sorted(path.name for path in (REPOSITORY / "configs/reuse").glob("*.py"))
CROP = (32, 48)


def write_stock_sets(root):
    """Cityscapes and objects, whose top rows are ignored."""
    for split in ("train", "val"):
        for seed in range(2):
            image, mask = scene(seed)
            classes = np.uint8(mask > 0)
            classes[:8] = 255
            write(root / f"cityscapes/leftImg8bit/{split}/town/{seed}_leftImg8bit.png", image)
            write(root / f"cityscapes/gtFine/{split}/town/{seed}_gtFine_labelTrainIds.png", classes)
            write(root / f"objects/images/{split}/{seed}.jpg", image)
            write(root / f"objects/labels/{split}/{seed}.png", classes)


@pytest.fixture(autouse=True)
def generated_data(tmp_path, monkeypatch):
    write_bsds(tmp_path, count=1)
    write_stock_sets(tmp_path)
    for name in ("DUTS-TR", "DUTS-TE"):
        write_masks(tmp_path / name)
    monkeypatch.setenv("MMSEG_EXT_DATA", str(tmp_path))


def small_crops(name, folder):
    if "bsds" in name:
        return tiny_config(f"reuse/{name}", folder)
    if "duts" in name:
        pipelines = {"train_dataloader.dataset.pipeline.3.size": 64, "test_dataloader.dataset.pipeline.1.size": 64}
        return tiny_config(f"reuse/{name}", folder, val_cfg=None, val_dataloader=None, val_evaluator=None, **pipelines)
    options = {
        "model.data_preprocessor.size": CROP,
        "model.test_cfg": dict(crop_size=CROP, stride=(24, 32)),
        "train_dataloader.dataset.pipeline.2.scale": (64, 48),
        "train_dataloader.dataset.pipeline.3.crop_size": CROP,
        "param_scheduler.0.end": 10,
    }
    return tiny_config(f"reuse/{name}", folder, **options)


@pytest.mark.parametrize("name", NAMES)
def test_trains_and_tests(name, tmp_path):
    trained = run_tool("train", config := small_crops(name, tmp_path))
    first, last = (torch.load(tmp_path / f"work/iter_{n}.pth", weights_only=True)["state_dict"] for n in (1, 2))
    learning = [key for key, parameter in trained.model.named_parameters() if parameter.requires_grad]
    changed = {key.split(".")[0] for key in learning if not first[key].equal(last[key])}
    assert changed >= ({"decode_head"} if name == "dinov2_side_bsds.py" else {"backbone", "decode_head"})
    # Distributed training would stop at a parameter that has no part in the loss.
    assert len(trained.optim_wrapper.optimizer.state) == len(learning)

    tested = run_tool("test", config, last_checkpoint(config))
    torch.testing.assert_close(tested.model.state_dict(), trained.model.state_dict())
    score = {"cityscapes": "aAcc", "objects": "Sm", "duts": "Sm", "bsds": "ODS"}[name[:-3].split("_")[-1]]
    assert np.isfinite(tested.scores[score])


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith(("timm", "dinov2"))])
def test_channels_fit_the_backbone_at_its_real_width(name):
    model = Config.fromfile(REPOSITORY / "configs/reuse" / name).model
    backbone = model.backbone
    if backbone.type == "Hiera":
        backbone.update(weights="random", size=dict(hiera.SIZES[backbone.size], depths=(1, 1, 1, 1)))
    elif backbone.type == "SAMViT":
        size = dict(sam_modules.SIZES[backbone.size], depth=4)
        backbone.update(weights="random", size=size, out_indices=range(4))
    with torch.no_grad():
        logits = MODELS.build(dict(model, _scope_="mmseg")).eval()(torch.zeros(1, 3, 64, 96))
    assert logits.shape[1] == {"cityscapes": 19, "objects": 1, "bsds": 4}[name[:-3].split("_")[-1]]


def test_stock_fcn_head_and_mask_metric_leave_ignored_pixels_out(tmp_path):
    run_tool("train", config := small_crops("resnet_fcn_objects.py", tmp_path))
    runner = run_tool("test", config, last_checkpoint(config))
    (sample,) = runner.model.test_step(next(iter(runner.test_dataloader)))

    logits = torch.zeros(1, 1, 48, 64, requires_grad=True, device=sample.seg_logits.data.device)
    runner.model.decode_head.loss_by_feat(logits, [sample])["loss_structure"].backward()
    assert not logits.grad[..., :8, :].any() and logits.grad[..., 8:, :].all()

    # Right wherever the label counts, and an object wherever it does not.
    sample.seg_logits.data = (sample.gt_sem_seg.data > 0).float()
    runner.test_evaluator.process([sample])
    assert runner.test_evaluator.evaluate(1)["MAE"] == 0


@pytest.mark.parametrize("name", ["samvit_upernet_cityscapes.py", "resnet_fcn_objects.py"])
def test_amp_tta_out_and_pictures_with_a_stock_segmentor(name, tmp_path):
    drawing = ["default_hooks.visualization.draw=True", "default_hooks.visualization.interval=2"]
    trained = run_tool("train", config := small_crops(name, tmp_path), "--amp", "--cfg-options", *drawing)
    assert np.isfinite(trained.message_hub.get_scalar("train/loss").data[0]).all()
    assert len(list(tmp_path.rglob("train_2.png"))) == 1

    flags = ["--tta", "--out", tmp_path / "maps", "--show-dir", tmp_path / "shown"]
    run_tool("test", config, last_checkpoint(config), *flags)
    assert [len(list((tmp_path / folder).rglob("*.png"))) for folder in ("maps", "shown")] == [2, 2]
