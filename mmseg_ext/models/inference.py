"""Making a model faster for inference, and the precision that it runs in."""

import copy
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import Any

import torch
from mmcv.cnn import ConvModule
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from ..errors import InputError
from .backbones.base import Backbone
from .backbones.int8 import Int8Linear, cpu_has_int8
from .backbones.kernels import cpu_has_bfloat16
from .backbones.layers import FusesActivation
from .backbones.lora import merge_lora

PRECISIONS = ("full", "reduced")


@torch.compiler.assume_constant_result
def number_format(precision: str, device: torch.device) -> torch.dtype:
    """What a precision means on a device. Emulating a format that the hardware lacks would be slower than full."""
    if precision not in PRECISIONS:
        raise InputError(f"The precision must be 'full' or 'reduced', not {precision!r}.")
    if precision == "full":
        return torch.float32
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    if device.type == "cpu" and cpu_has_bfloat16():
        return torch.bfloat16
    # Only second, since beside bfloat16 it spends on conversions what it saves, and errs four times as much.
    if device.type == "cpu" and cpu_has_int8():
        return torch.int8
    return torch.float32


def autocast(precision: str, device: torch.device) -> AbstractContextManager:
    in_bfloat16 = number_format(precision, device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16) if in_bfloat16 else nullcontext()


def _convert_linear_layers(backbone: Backbone, dtype: torch.dtype, device: torch.device) -> None:
    if dtype == torch.int8 or (dtype == torch.bfloat16 and backbone.int8 and device.type == "cpu" and cpu_has_int8()):
        for name in [name for block in backbone.block_layers() for name in (*block.attention, *block.mlp)]:
            if isinstance(layer := backbone.get_submodule(name), nn.Linear):
                backbone.set_submodule(name, Int8Linear(layer.weight, layer.bias, getattr(layer, "gelu", False)))
    if dtype == torch.bfloat16:
        for layer in backbone.modules():
            if isinstance(layer, nn.Linear):
                layer.bfloat16()  # Autocast would convert it on every call.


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
def fused_copy(model: nn.Module, dtype: torch.dtype) -> Any:
    """A copy with LoRA merged and BatchNorm folded. It shares the frozen weights that stay the same.

    `dtype` is for the backbone's linear layers. With bfloat16, the copy runs only under autocast.
    """
    saved = {id(tensor) for tensor in model.state_dict(keep_vars=True).values()}
    shared = {id(buffer): buffer for buffer in model.buffers() if id(buffer) not in saved}
    fused = copy.deepcopy(model, shared).eval().requires_grad_(False)
    device = next(chain(fused.parameters(), fused.buffers())).device
    # A training step may ask for the copy, and its autocast would round the merged weights.
    with torch.autocast(device.type, enabled=False):
        merge_lora(fused)
    fold_batch_norm(fused)
    for module in list(fused.modules()):
        if isinstance(module, nn.Conv2d):
            module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        elif isinstance(module, FusesActivation):
            module.fuse()
    for backbone in [module for module in fused.modules() if isinstance(module, Backbone)]:
        _convert_linear_layers(backbone, dtype, device)
    return fused
