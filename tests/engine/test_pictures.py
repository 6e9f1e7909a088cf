import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from mmseg.visualization import SegLocalVisualizer

from mmseg_ext.engine.visualizer import SoftMapVisualizer
from mmseg_ext.io.images import read_grey
from mmseg_ext.io.photos import read_image
from mmseg_ext.ops.panels import CAPTION_HEIGHT, GAP, grid
from mmseg_ext.ops.resampling import resize_bilinear
from tests.support import run_tool, scene

PANEL = (144, 192)


def panel(picture, row, column):
    top = row * (PANEL[0] + CAPTION_HEIGHT + GAP) + CAPTION_HEIGHT + GAP
    left = column * (PANEL[1] + GAP) + GAP
    return picture[top : top + PANEL[0], left : left + PANEL[1]]


def enlarged(pixels):
    return panel(grid([[("", pixels.astype(np.uint8))]], PANEL), 0, 0).astype(int)


def test_show_and_show_dir_give_the_image_label_and_soft_maps(trained, tmp_path, monkeypatch):
    shown = []
    monkeypatch.setattr(SoftMapVisualizer, "show", lambda _, picture, **options: shown.append(picture))
    runner = run_tool("test", *trained, "--show", "--show-dir", tmp_path / "shown", "--out", tmp_path / "maps")
    picture = read_image(min((tmp_path / "shown").rglob("*.png")))
    assert len(shown) == 3 and np.array_equal(shown[0], picture)

    batch = next(iter(runner.test_dataloader))
    (sample,) = runner.model.test_step(batch)
    saved = read_grey(min((tmp_path / "maps").rglob("?.png")))
    if "pred_sides" in sample:
        expected = {(0, 1): sample.gt_edges.data.float().mean(0), (0, 2): saved}
        expected |= {(1, n): 255 * side for n, side in enumerate(sample.pred_sides.data)}
    else:
        structure = resize_bilinear(batch["inputs"][0][3].numpy(), saved.shape)
        expected = {(0, 1): structure, (0, 2): 255 * sample.gt_sem_seg.data[0], (0, 3): saved}
    np.testing.assert_array_equal(panel(picture, 0, 0), enlarged(read_image(sample.img_path)))
    for place, pixels in expected.items():
        np.testing.assert_allclose(panel(picture, *place), enlarged(np.rint(np.asarray(pixels))), atol=2)


def test_pictures_of_training_and_validation_change_no_weight(trained, tmp_path):
    cfg = Config.fromfile(trained[0])
    cfg.update(val_dataloader=cfg.test_dataloader, val_evaluator=cfg.test_evaluator, val_cfg={})
    cfg.default_hooks.visualization.update(draw=True, interval=2)
    cfg.train_cfg.val_interval = 2
    cfg.dump(tmp_path / "drawn.py")
    runner = run_tool("train", tmp_path / "drawn.py", "--work-dir", tmp_path)
    assert len(list(tmp_path.rglob("train_*.png"))) == runner.iter // 2
    assert len(list(tmp_path.rglob("val_*.png"))) == 2
    torch.testing.assert_close(runner.model.state_dict(), torch.load(trained[1])["state_dict"], rtol=0, atol=0)


def test_tensorboard_gets_the_pictures(trained, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    options = ["visualizer.vis_backends.0.type=TensorboardVisBackend", "default_hooks.visualization.draw=True"]
    options.append("default_hooks.visualization.interval=1")
    runner = run_tool("train", trained[0], "--work-dir", tmp_path, "--cfg-options", *options)
    runner.visualizer.close()
    images = events.EventAccumulator(str(next(tmp_path.rglob("vis_data")))).Reload().Images("train")
    assert [image.step for image in images] == list(range(1, runner.iter + 1))


def test_more_classes_are_drawn_as_mmseg_draws_them(tmp_path):
    image, mask = scene(0)
    classes = PixelData(data=torch.from_numpy(mask[None] // 127).long())
    logits = PixelData(data=torch.zeros(3, *mask.shape))
    sample = SegDataSample(gt_sem_seg=classes, pred_sem_seg=classes, seg_logits=logits)
    for kind in (SoftMapVisualizer, SegLocalVisualizer):
        kind().add_datasample("", image.copy(), sample, out_file=str(tmp_path / f"{kind.__name__}.png"))
    np.testing.assert_array_equal(*map(read_image, tmp_path.iterdir()))
