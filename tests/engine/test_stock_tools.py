"""The stock flags and functions, on both methods."""

import cv2
import numpy as np
import pytest
import torch
from mmengine.config import Config

from mmseg_ext.io.images import read_grey, to_bytes
from tests.support import run_tool


def test_inference_model_gives_what_the_test_tool_saves(trained, tmp_path):
    from mmseg.apis import inference_model, init_model

    config, checkpoint = trained
    # inference_model has no way to take a depth file, so BED-SAM2 is run as a model of RGB alone.
    if "bed_sam2" in config.name:
        cfg = Config.fromfile(config)
        cfg.model.backbone.in_channels, cfg.work_dir = 3, str(tmp_path)
        cfg.train_dataloader.dataset.pipeline[3].source = cfg.test_dataloader.dataset.pipeline[2].source = None
        cfg.test_pipeline[2].source = None
        cfg.dump(config := tmp_path / "rgb.py")
        run_tool("train", config)
        checkpoint = tmp_path / "epoch_2.pth"
    runner = run_tool("test", config, checkpoint, "--out", tmp_path)
    path = runner.test_dataloader.dataset.get_data_info(0)["img_path"]
    saved = read_grey(min(tmp_path.rglob("?.png")))
    model = init_model(config, str(checkpoint), runner.model.device)
    for image in (path, cv2.imread(path)):
        np.testing.assert_array_equal(to_bytes(inference_model(model, image).seg_logits.data[0].cpu().numpy()), saved)


def test_tta_saves_the_mean_probability_of_the_views(trained, tmp_path):
    runner = run_tool("test", *trained, "--tta", "--out", tmp_path / "maps", "--show-dir", tmp_path / "shown")
    batch = next(iter(runner.test_dataloader))
    views = [
        runner.model.module.test_step(dict(inputs=inputs, data_samples=samples))[0].seg_logits.data[0]
        for inputs, samples in zip(batch["inputs"], batch["data_samples"], strict=True)
    ]
    assert len(views) == 6 and not views[0].equal(views[1]) and not views[0].equal(views[2])
    (mirrored,) = batch["data_samples"][1]
    mirrored.set_metainfo(dict(flip=False))
    (mirrored,) = runner.model.module.test_step(dict(inputs=batch["inputs"][1], data_samples=[mirrored]))
    torch.testing.assert_close(mirrored.seg_logits.data[0].flip(1), views[1])
    saved = read_grey(min((tmp_path / "maps").rglob("?.png")))
    np.testing.assert_allclose(saved, 255 * torch.stack(views).mean(0).cpu(), atol=0.501)
    assert len(list((tmp_path / "shown").rglob("test_*.png"))) == 3


def test_amp_computes_in_half_precision_with_finite_losses(trained, tmp_path):
    types = set()

    def note_type(module, inputs, output):
        if isinstance(module, torch.nn.Conv2d):
            types.add(output.dtype)

    with torch.nn.modules.module.register_module_forward_hook(note_type):
        runner = run_tool("train", trained[0], "--amp", "--work-dir", tmp_path)
    assert types & {torch.bfloat16, torch.float16}
    assert np.isfinite(runner.message_hub.get_scalar("train/loss").data[0]).all()
    assert all(parameter.isfinite().all() for parameter in runner.model.parameters())


def test_bad_input_ends_with_one_line(trained, tmp_path):
    with pytest.raises(SystemExit, match=r"^error: \S+ does not exist[^\n]*$"):
        run_tool("test", trained[0], tmp_path / "absent.pth")
