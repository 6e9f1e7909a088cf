"""The backbone of the nano recipe, and how it is distilled."""

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from mmseg_ext.models import NanoBackbone
from mmseg_ext.models.segmentors.distilled import _random_crop


def test_it_starts_as_timms_mobilenet_and_states_its_shapes(tmp_path):
    mobilenet = pytest.importorskip("timm").create_model("mobilenetv2_100", features_only=True)
    images = torch.randn(2, 3, 64, 96)
    for _ in range(30):
        mobilenet(images)  # Moves BatchNorm's statistics.
    save_file(mobilenet.state_dict(), tmp_path / "mobilenet.safetensors")
    backbone = NanoBackbone(str(tmp_path / "mobilenet.safetensors"))
    backbone.init_weights()
    backbone.eval()
    maps, expected = backbone(images), mobilenet.eval()(images)[1:4]
    torch.testing.assert_close(maps, (*expected, mobilenet.blocks[5][0](expected[-1])))
    assert maps[-1].std() > 0.1
    assert [(x.shape[1], 64 // x.shape[2]) for x in maps] == list(backbone.output_shapes)


@pytest.mark.parametrize("shape", [(20, 90), (70, 50)])
def test_a_students_crop_keeps_image_and_targets_together(shape):
    np.random.seed(0)
    maps = torch.rand(1, 4, *shape) / 2 + 0.25
    for _ in range(6):
        image, targets = _random_crop(maps[:, :3], maps, (32, 32))
        assert image.shape[2:] == targets.shape[2:] == (32, 32)
        assert np.corrcoef(image[0, 0].flatten(), targets[0, 0].flatten())[0, 1] > 0.999
