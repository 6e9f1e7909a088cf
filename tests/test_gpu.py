"""What only a GPU can show. The tests that go through the stock tools also use one where there is one."""

import pytest
import torch

from tests.models.test_segmentors import build, disturb, pixels, predict

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("name", ["sauge", "sauge_hiera", "bed_sam2"])
@pytest.mark.parametrize(("precision", "tolerance"), [("full", 2e-3), ("reduced", 3e-2)])
def test_gpu_predicts_as_the_cpu_does(name, precision, tolerance):
    torch.manual_seed(0)
    model = disturb(build(name))
    image = pixels(70, 90, channels=4 if name == "bed_sam2" else 3)
    (expected,) = predict(model, image)
    model.test_cfg.precision = precision
    (on_gpu,) = predict(model.cuda(), image)
    assert on_gpu.is_cuda and (on_gpu.cpu() - expected).abs().mean() < tolerance
