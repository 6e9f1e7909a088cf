import math

import pytest
import torch
import torch.nn.functional as F

from mmseg_ext.models import BalancedBCELoss, GuideLoss, StructureLoss


def test_structure_loss_is_its_definition():
    torch.manual_seed(0)
    logits, masks = torch.randn(2, 1, 40, 70), (torch.rand(2, 1, 40, 70) * 3 - 1).clamp(0, 1)
    weights = 1 + 5 * (F.conv2d(masks, torch.ones(1, 1, 31, 31) / 961, padding=15) - masks).abs()
    expected = 0
    for logit, mask, weight in zip(logits, masks, weights, strict=True):
        p = logit.sigmoid()
        entropy = -(weight * (mask * p.log() + (1 - mask) * (1 - p).log())).sum() / weight.sum()
        expected += entropy + 1 - ((weight * p * mask).sum() + 1) / ((weight * (p + mask - p * mask)).sum() + 1)
    torch.testing.assert_close(StructureLoss()(logits, masks[:, 0]), expected / 2)
    torch.testing.assert_close(StructureLoss()(torch.cat([-logits / 2, logits / 2], 1), masks[:, 0]), expected / 2)


@pytest.mark.parametrize("loss", [StructureLoss(), BalancedBCELoss()])
def test_ignored_pixels_get_no_gradient(loss):
    logits, labels = torch.randn(2, 1, 20, 20, requires_grad=True), torch.randint(2, (2, 20, 20))
    labels[0, :, 10:] = labels[1] = 255
    loss(logits, labels, weight=None, ignore_index=255).backward()
    assert torch.equal(logits.grad[:, 0] != 0, labels != 255) and logits.grad.isfinite().all()


def test_balanced_bce_weights():
    loss = BalancedBCELoss()(torch.zeros(4), torch.tensor([True, False, False, False]))
    assert loss.item() == pytest.approx(math.log(2) * (0.75 + 3 * 1.1 * 0.25))


def test_guide_loss_when_sam_keeps_no_mask():
    logits, draw = torch.randn(50), torch.rand(50)
    expected = GuideLoss()(logits, draw >= 0.2, draw)
    assert GuideLoss()(logits, draw >= 0.2, draw, torch.zeros(50, dtype=torch.uint8)) == expected > 0
