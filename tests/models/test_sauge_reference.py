"""SAUGE beside the values that its authors' program gives."""

import numpy as np
import pytest
import torch
from mmengine import Config
from mmseg.apis import inference_model, init_model
from mmseg.registry import MODELS

from mmseg_ext.datasets.transforms.loading import LoadImage
from tests.conftest import REPOSITORY

CONFIG = REPOSITORY / "configs/sauge/sauge_vitb_bsds.py"
MAPS = ("coarse", "medium", "fine", "final")


@pytest.fixture(scope="module")
def model(shared):
    return init_model(CONFIG, str(shared / "reference/sauge/sauge_vitb_random.pth"), "cpu")


def test_parameter_count_is_the_authors(model):
    assert sum(parameter.numel() for parameter in model.parameters()) == 1_409_272


@pytest.mark.parametrize("stem", ["100075", "104022"])
def test_maps_and_mask_edge_count(model, shared, stem):
    path = str(shared / f"data/BSDS500/data/images/train/{stem}.jpg")
    expected = np.load(shared / f"reference/sauge/{stem}.npz")

    sample = inference_model(model.eval(), path)
    maps = torch.cat([sample.pred_sides.data, sample.seg_logits.data])
    np.testing.assert_allclose(maps, np.stack([expected[name] for name in MAPS]), atol=1e-3, rtol=0)

    pixels = torch.from_numpy(LoadImage()({"img_path": path})["img"]).permute(2, 0, 1)
    count = model.backbone.train()(model.data_preprocessor({"inputs": [pixels]})["inputs"]).edge_count
    assert (count[0].numpy() == expected["mask_edge_count"]).mean() >= 0.999


@pytest.mark.parametrize(("inputs", "losses"), [("100075", "losses_100075"), ("losses_batch", "losses_batch")])
def test_losses(shared, inputs, losses):
    inputs, expected = (np.load(shared / f"reference/sauge/{name}.npz") for name in (inputs, losses))
    head = MODELS.build(Config.fromfile(CONFIG).model.decode_head)
    computed = head.compute_losses(
        torch.from_numpy(np.stack([inputs[name] for name in MAPS])).logit(),
        torch.from_numpy(expected["side_labels"]).movedim(-3, 0).bool(),
        torch.from_numpy(expected["sampled"]).float(),
        torch.from_numpy(inputs["mask_edge_count"]),
    )
    for name, weight in {"guide": 1, "side": 0.5, "differ": 0.1}.items():
        assert computed[f"loss_{name}"].item() == pytest.approx(weight * expected[name], rel=1e-4)
    assert sum(computed.values()).item() == pytest.approx(expected["total"], rel=1e-4)
