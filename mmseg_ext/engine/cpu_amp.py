"""Importing this lets `--amp` run on a CPU and on Apple's MPS, where MMEngine's wrapper only raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.optim import AmpOptimWrapper, OptimWrapper
from mmseg.registry import OPTIM_WRAPPERS
from torch import nn


class BFloat16OptimWrapper(OptimWrapper):
    """Computes in bfloat16, whose range needs no loss scale."""

    def __init__(self, loss_scale: Any = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast(get_device(), torch.bfloat16):
            yield


# The stock script asks for the wrapper by this name.
@OPTIM_WRAPPERS.register_module(name="AmpOptimWrapper")
def build_amp_wrapper(**kwargs: Any) -> OptimWrapper:
    return (BFloat16OptimWrapper if get_device() in ("cpu", "mps") else AmpOptimWrapper)(**kwargs)
