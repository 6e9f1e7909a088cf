"""Learning-rate schedules whose stages are fractions of the run, so that they follow `max_iters`."""

import math
from typing import Any

from mmengine.optim import _ParamScheduler
from mmseg.registry import PARAM_SCHEDULERS


class RelativeLR(_ParamScheduler):
    """The rate is a function of the step and of `end`, which the runner sets to the length of the run."""

    def __init__(self, optimizer: Any, **kwargs: Any) -> None:
        super().__init__(optimizer, "lr", **kwargs)

    def factor(self, step: int, steps: int) -> float:
        raise NotImplementedError

    def _get_value(self) -> list[float]:
        return [rate * self.factor(self.last_step, self.end - self.begin) for rate in self.base_values]

    def load_state_dict(self, state_dict: dict) -> None:
        """Take only the position, so that a resumed run follows its own config, whichever scheduler saved it."""
        self._global_step = state_dict["_global_step"]
        self.last_step = max(min(self._global_step, self.end - 1) - self.begin, -1)
        if self.begin <= self._global_step < self.end:
            for group, rate in zip(self.optimizer.param_groups, self._get_value(), strict=True):
                group["lr"] = rate
        self._last_value = [group["lr"] for group in self.optimizer.param_groups]


@PARAM_SCHEDULERS.register_module()
class WarmupCosineLR(RelativeLR):
    """A linear rise from `start_factor` of the rate over the first `warmup` of the run, then a cosine decay to zero."""

    def __init__(self, optimizer: Any, warmup: float = 0.05, start_factor: float = 0.02, **kwargs: Any) -> None:
        self.warmup, self.start_factor = warmup, start_factor
        super().__init__(optimizer, **kwargs)

    def factor(self, step: int, steps: int) -> float:
        rise = round(self.warmup * steps)
        if step < rise:
            return self.start_factor + (1 - self.start_factor) * step / max(rise - 1, 1)
        return (1 + math.cos(math.pi * (step - rise) / (steps - rise))) / 2


@PARAM_SCHEDULERS.register_module()
class RelativeStepLR(RelativeLR):
    """`StepLR` whose `period` is a fraction of the run."""

    def __init__(self, optimizer: Any, period: float, gamma: float = 0.1, **kwargs: Any) -> None:
        self.period, self.gamma = period, gamma
        super().__init__(optimizer, **kwargs)

    def factor(self, step: int, steps: int) -> float:
        return self.gamma ** (step // max(round(self.period * steps), 1))
