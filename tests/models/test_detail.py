import math

import pytest
import torch
from mmengine import Config
from mmengine.registry import DefaultScope
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample

from mmseg_ext.models.losses import BCEDiceLoss
from tests.support import REPOSITORY, tiny


@pytest.fixture(params=["bed_sam2/rgb_hierat_duts.py", "reuse/dinov2_unet_duts.py"])
def model(request):
    cfg = tiny(Config.fromfile(REPOSITORY / "configs" / request.param).model)
    cfg.update(type="DetailMaskSegmentor", test_cfg=dict(mode="slide", crop_size=(64, 64), stride=(48, 48)))
    cfg.decode_head.loss_decode = dict(type="BCEDiceLoss")
    torch.manual_seed(0)
    with DefaultScope.overwrite_default_scope("mmseg"):
        built = MODELS.build(cfg)
    built.init_weights()
    return built


def test_it_learns_lines_of_one_pixel(model):
    labels = torch.zeros(2, 1, 32, 32)
    labels[0, 0, [5, 14, 23]] = labels[1, 0, :, 10] = 1
    images = (2 * labels - 1).expand(-1, 3, -1, -1)
    samples = [SegDataSample(gt_sem_seg=PixelData(data=label)) for label in labels]
    optimiser = torch.optim.Adam(model.detail.parameters(), 0.03)
    for _ in range(20):
        sum(model(images, samples, "loss").values()).backward()
        optimiser.step()
        optimiser.zero_grad()
    assert torch.equal(model(images) > 0, labels > 0)


def test_it_trains_in_bfloat16(model):
    samples = [SegDataSample(gt_sem_seg=PixelData(data=torch.ones(1, 32, 32)))] * 2
    with torch.autocast("cpu", torch.bfloat16):
        loss = sum(model.loss(torch.randn(2, 3, 32, 32), samples).values())
    loss.backward()
    assert loss.dtype == torch.float32 and model.detail.classifier.weight.grad.abs().sum() > 0


@pytest.mark.parametrize("shape", [(100, 75), (20, 130)])
def test_windows_cover_a_picture_of_any_size_without_seams(model, shape):
    (sample,) = model.eval()(torch.randn(1, 3, *shape), None, "predict")
    # Before training, every window gives the same constant.
    assert sample.seg_logits.shape == shape and sample.seg_logits.data.std() < 1e-6


def test_the_loss_pools_the_batch_and_ignores_void():
    labels = torch.tensor([[[1.0, 0, 255]], [[0, 0, 255]]])
    logits = torch.tensor([[[[0.0, 0, 9]]], [[[0, 0, -9]]]])
    assert BCEDiceLoss()(logits, labels).item() == pytest.approx(math.log(2) - math.log((2 * 0.5 + 1) / (2 + 1 + 1)))


@pytest.mark.parametrize("side", [32, 256])
def test_a_small_object_is_pulled_up_however_much_background_there_is(side):
    labels, logits = torch.zeros(1, side, side), torch.full((1, 1, side, side), -3.0, requires_grad=True)
    labels[0, :8, :8] = 1
    BCEDiceLoss()(logits, labels).backward()
    assert logits.grad[0, 0, :8, :8].sum() < -0.7
