import pytest
import torch
from mmengine.optim import CosineAnnealingLR, LinearLR, StepLR

from mmseg_ext.engine.schedulers import RelativeStepLR, WarmupCosineLR
from tests.support import stepped_rates


def optimizer():
    return torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=0.5)


def rates(steps, *schedulers):
    return stepped_rates(schedulers[0].optimizer, schedulers, steps)


def stock_warmup_and_cosine():
    shared = optimizer()
    return LinearLR(shared, start_factor=0.02, end=10), CosineAnnealingLR(shared, begin=10, end=200)


def test_they_equal_the_stock_schedules_of_fixed_length():
    assert rates(200, WarmupCosineLR(optimizer(), end=200)) == pytest.approx(rates(200, *stock_warmup_and_cosine()))
    stock = rates(100, StepLR(optimizer(), step_size=15))
    assert rates(100, RelativeStepLR(optimizer(), period=0.15, end=100)) == pytest.approx(stock)


@pytest.mark.parametrize("steps", [1, 2, 3, 10, 20, 21])
def test_a_short_run_reaches_the_full_rate_and_never_zero(steps):
    seen = rates(steps, WarmupCosineLR(optimizer(), end=steps))
    assert max(seen) == 0.5 and min(seen) > 0


@pytest.mark.parametrize("steps", [200, 400])
def test_resuming_follows_the_present_length_from_any_schedulers_state(steps):
    saved = stock_warmup_and_cosine()
    rates(150, *saved)
    resumed = WarmupCosineLR(optimizer(), end=steps)
    resumed.load_state_dict(saved[0].state_dict())
    assert rates(steps - 150, resumed) == rates(steps, WarmupCosineLR(optimizer(), end=steps))[150:]
