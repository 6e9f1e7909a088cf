"""LoRA through `peft`: adding it, running it and merging it."""

import re
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .int8 import Int8Linear
from .kernels import linear

_ADAPTER = "default"


def add_lora(
    network: nn.Module, rank: int = 8, alpha: float = 32, dropout: float = 0.1, mlp: bool = False, from_block: int = 0
) -> None:
    """Adapt `qkv` and `proj` of each block's attention and, with `mlp`, the two layers of its MLP.

    Blocks before `from_block` stay frozen, which spares them the backward pass.
    """
    from peft import LoraConfig, inject_adapter_in_model

    pattern = r"blocks\.(\d+)\.(attn\.(qkv|proj)" + (r"|mlp\.(lin1|lin2|proj_in|proj_out))$" if mlp else ")$")
    found = (re.search(pattern, name) for name, _ in network.named_modules())
    targets = [match.string for match in found if match and int(match[1]) >= from_block]
    config = LoraConfig(r=rank, lora_alpha=alpha, lora_dropout=dropout, target_modules=targets)
    inject_adapter_in_model(config, network, _ADAPTER)


def _dropped(dropout: Any, rows: Tensor) -> Tensor:
    """`dropout(rows)`. A CPU draws one number at a time, so there each draw decides for four elements."""
    if not (rows.is_cpu and dropout.training and 0 < getattr(dropout, "p", 0) < 1):
        return dropout(rows)
    draws = torch.empty(-(-rows.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None).view(torch.int16)
    kept = draws[: rows.numel()].view(rows.shape) >= int(dropout.p * (1 << 16)) - (1 << 15)
    return (rows * kept).div_(1 - dropout.p)


def project(layer: Any, tokens: Tensor, gelu: bool = False) -> Tensor:
    """`layer(tokens)` for a linear layer, with or without LoRA, then optionally GELU."""
    rows = tokens.flatten(0, -2)
    if isinstance(layer, Int8Linear):
        return layer(rows, gelu).unflatten(0, tokens.shape[:-1])
    if not hasattr(layer, "lora_A"):
        return linear(rows, layer.weight, layer.bias, gelu).unflatten(0, tokens.shape[:-1])
    output = linear(rows, layer.weight, layer.bias)
    low_rank = layer.lora_A[_ADAPTER](_dropped(layer.lora_dropout[_ADAPTER], rows))
    # Adding inside the product saves three of peft's passes over the output.
    output.addmm_(low_rank, layer.lora_B[_ADAPTER].weight.T.to(output.dtype), alpha=layer.scaling[_ADAPTER])
    return (F.gelu(output) if gelu else output).unflatten(0, tokens.shape[:-1])


@torch.no_grad()
def merge_lora(network: nn.Module) -> None:
    """Replace each LoRA layer by one linear layer. Unlike `peft`, this leaves the frozen tensors unwritten."""
    layer: Any
    for name, layer in list(network.named_modules()):
        if hasattr(layer, "lora_A"):
            layer.base_layer.weight = layer.get_delta_weight(_ADAPTER).add_(layer.base_layer.weight)
            network.set_submodule(name, layer.base_layer)
