"""The refiner, its training windows, and checkpoints that have none."""

import cv2
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from mmengine import Config
from mmengine.dataset import pseudo_collate
from mmengine.registry import init_default_scope
from mmengine.runner import load_checkpoint
from mmseg.registry import MODELS

from mmseg_ext.datasets.transforms.edge_windows import RandomEdgeWindow
from mmseg_ext.datasets.transforms.packing import PackInputs
from mmseg_ext.models.necks import EdgeRefiner
from mmseg_ext.models.segmentors.refiner_training import WHOLE, _crop, _sample
from tests.support import REPOSITORY, TINY_PYRAMID, scene, tiny


def build(name="_base_/models/sauge_hiera_refined.py", **changes):
    init_default_scope("mmseg")
    return MODELS.build({**tiny(Config.fromfile(REPOSITORY / "configs" / name).model), **changes})


def final_map(model, image):
    return model.eval()(image, mode="predict")[0].seg_logits.data


def window(levels=("fine",), seed=0, **settings):
    image, mask = scene(seed, (96, 128))
    np.random.seed(seed)
    transform = RandomEdgeWindow(levels, resolution=64, crop_size=(48, 56), **settings)
    return transform(dict(img=image, gt_edges=cv2.Canny(mask, 1, 2)[None]))


@pytest.mark.parametrize("size", [(1, 1), (2, 7), (37, 53), (3, 2000), (300, 400)])
def test_any_size_gives_nested_finite_maps(size):
    model = build(test_cfg=dict(resolution=64, refiner_zoom=2)).eval()
    sides = model(torch.randn(1, 3, *size), mode="predict")[0].pred_sides.data
    assert sides.shape == (3, *size) and sides.isfinite().all() and (sides[0] <= sides[1] + 1e-6).all()


def test_the_refiner_sees_more_pixels_than_the_backbone_but_a_bounded_number():
    model, seen = build(test_cfg=dict(resolution=64, refiner_zoom=2)), []
    model.refiner.register_forward_pre_hook(lambda _, args: seen.append((args[0].shape[2], args[1].shape[2])))
    for side in (50, 100, 500):
        final_map(model, torch.randn(1, 3, side, side))
    assert seen == [(50, 50), (100, 64), (128, 64)] and model.working_scale((512, 512)) == 0.25


def test_a_checkpoint_without_a_refiner_predicts_and_saves_as_it_did(tmp_path):
    settings, image = dict(resolution=64, refiner_zoom=2), torch.randn(1, 3, 90, 120)
    plain, model = build(refiner=None, test_cfg=settings), build(test_cfg=settings)
    refined_state, refined_map = {k: v.clone() for k, v in model.state_dict().items()}, final_map(model, image)
    torch.save(plain.state_dict(), tmp_path / "plain.pth")
    for load in (model.load_state_dict, lambda _: load_checkpoint(model, str(tmp_path / "plain.pth"), strict=True)):
        load(plain.state_dict())
        assert torch.equal(final_map(model, image), final_map(plain, image))
        assert model.state_dict().keys() == plain.state_dict().keys()
        assert model.fused().working_scale((128, 128)) == 0.5
        model.load_state_dict(refined_state)
        assert torch.equal(final_map(model, image), refined_map)


def test_alignment_moves_lines_down_and_clears_the_border():
    logits = torch.ones(1, 4, 20, 20)
    logits[:, :, 2:-2, 2:-2] = 0
    logits[:, :, 10] = 1
    expected = torch.zeros_like(logits)
    expected[:, :, 10], expected[:, :, 11] = 0.25, 0.75
    torch.testing.assert_close(EdgeRefiner(TINY_PYRAMID, shift=0.75).align(logits), expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_window_lies_where_its_placement_says(seed):
    results = window(seed=seed, angles="any", scale_range=(0.7, 1.5), contrast_range=(1, 1))
    photo = torch.from_numpy(scene(seed, (96, 128))[0].sum(2)).float()[None, None]
    placement = results["window_placement"]
    grid = F.affine_grid(torch.tensor(placement).float()[None], [1, 1, 48, 56], align_corners=False)
    assert np.abs(_sample(photo, grid, WHOLE, "bilinear")[0, 0].numpy() - results["window"].sum(2)).mean() < 2
    corners = np.array([[-1, -1, 1], [-1, 1, 1], [1, -1, 1], [1, 1, 1]]) @ placement.T
    (part, _), box = _crop([photo, photo[..., ::8, ::8]], corners)
    assert part.numel() < photo.numel()
    torch.testing.assert_close(
        _sample(part, grid, box, "bilinear"), _sample(photo, grid, WHOLE, "bilinear"), atol=0.05, rtol=0
    )


def test_label_offsets_turn_with_the_window():
    def centre(results):
        rows, columns = np.indices((48, 56))
        point = [np.average(axis, weights=results["gt_edges"][0]) for axis in ((columns + 0.5) / 28, (rows + 0.5) / 24)]
        return results["window_placement"] @ (*np.subtract(point, 1), 1) * (128, 96) - 0.5

    dot = np.zeros((1, 96, 128), np.uint8)
    dot[0, 48, 64] = 255
    transform, found = RandomEdgeWindow(["fine"], label_offset=(0.5, -0.25), crop_size=(48, 56), angles=4), 0
    np.random.seed(0)
    for _ in range(12):
        results = transform(dict(img=scene(0, (96, 128))[0], gt_edges=dot))
        if results["gt_edges"][0, 2:-2, 2:-2].sum() > 0.99:
            np.testing.assert_allclose(centre(results), (64.5, 47.75), atol=0.02)
            found += 1
    assert found > 4


def test_training_moves_only_the_refiner_and_runs_the_rest_once(tmp_path, monkeypatch):
    monkeypatch.setenv("MMSEG_EXT_CACHE", str(tmp_path))
    model, runs = build("sauge/sauge_hierat_bsds.py").train(), []
    model.backbone.register_forward_hook(lambda *_: runs.append(1))
    pack = PackInputs(["levels", "window", "window_placement", "window_zoom"])
    batch = [pack(window(levels, angles=4)) for levels in (["fine"], ["coarse", "medium"])]
    losses = model(**model.data_preprocessor(pseudo_collate(batch), True), mode="loss")
    assert losses.keys() == {"loss_coarse", "loss_medium", "loss_fine", "loss_nesting"} and len(runs) == 1
    sum(losses.values()).backward()
    assert all((p.grad is not None) == name.startswith("refiner.") for name, p in model.named_parameters())
