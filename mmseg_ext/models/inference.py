"""Making a model faster for inference, and the precision that it runs in."""

import copy
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from mmcv.cnn import ConvModule
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from ..errors import InputError
from .backbones.frozen import FrozenBackbone
from .backbones.lora import merge_lora

PRECISIONS = ("full", "reduced")


def uses_bfloat16(precision: str, device: torch.device) -> bool:
    """Reduced precision is bfloat16 where the hardware has it. Emulating it would be slower than full."""
    if precision not in PRECISIONS:
        raise InputError(f"The precision must be 'full' or 'reduced', not {precision!r}.")
    if precision == "full":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def autocast(precision: str, device: torch.device) -> AbstractContextManager:
    return torch.autocast(device.type, torch.bfloat16) if uses_bfloat16(precision, device) else nullcontext()


def fold_batch_norm(network: nn.Module) -> None:
    module: Any
    for module in list(network.modules()):
        if (
            isinstance(module, ConvModule)
            and isinstance(module.norm, nn.BatchNorm2d | nn.SyncBatchNorm)
            and type(module.conv) is nn.Conv2d
            and module.order[:2] == ("conv", "norm")
        ):
            module.conv = fuse_conv_bn_eval(module.conv, module.norm)
            setattr(module, module.norm_name, nn.Identity())


@torch.no_grad()
def fused_copy(model: nn.Module, bfloat16: bool) -> Any:
    """A copy with LoRA merged and BatchNorm folded. It shares the frozen weights that stay the same.

    With `bfloat16`, it runs only under autocast.
    """
    shared = {id(buffer): buffer for buffer in model.buffers()}
    fused = copy.deepcopy(model, shared).eval().requires_grad_(False)
    merge_lora(fused)
    fold_batch_norm(fused)
    for module in fused.modules():
        if isinstance(module, nn.Conv2d):
            module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        elif bfloat16 and isinstance(module, FrozenBackbone):
            # Autocast would convert these on every call.
            for layer in module.modules():
                if isinstance(layer, nn.Linear):
                    layer.bfloat16()
    return fused
