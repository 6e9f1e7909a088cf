"""LoRA through `peft`: adding it, running it and merging it."""

from typing import Any

import torch
from torch import Tensor, nn

_ADAPTER = "default"


def add_lora(network: nn.Module, rank: int = 8, alpha: float = 32, dropout: float = 0.1, mlp: bool = False) -> None:
    """Adapt `qkv` and `proj` of each block's attention and, with `mlp`, the two layers of its MLP."""
    from peft import LoraConfig, inject_adapter_in_model

    targets = r".*\.attn\.(qkv|proj)" + (r"|.*\.mlp\.(proj_in|proj_out|lin1|lin2)" if mlp else "")
    config = LoraConfig(r=rank, lora_alpha=alpha, lora_dropout=dropout, target_modules=targets)
    inject_adapter_in_model(config, network, _ADAPTER)


def project(layer: Any, tokens: Tensor) -> Tensor:
    """`layer(tokens)`. A LoRA update is added inside its matrix product, which saves three passes over the output."""
    rows = tokens.flatten(0, -2)
    if not hasattr(layer, "lora_A"):
        return layer(rows).unflatten(0, tokens.shape[:-1])
    output = layer.base_layer(rows)
    low_rank = layer.lora_A[_ADAPTER](layer.lora_dropout[_ADAPTER](rows))
    output.addmm_(low_rank, layer.lora_B[_ADAPTER].weight.T.to(output.dtype), alpha=layer.scaling[_ADAPTER])
    return output.unflatten(0, tokens.shape[:-1])


@torch.no_grad()
def merge_lora(network: nn.Module) -> None:
    """Replace each LoRA layer by one linear layer. Unlike `peft`, this leaves the frozen tensors unwritten."""
    layer: Any
    for name, layer in list(network.named_modules()):
        if hasattr(layer, "lora_A"):
            layer.base_layer.weight = layer.get_delta_weight(_ADAPTER).add_(layer.base_layer.weight)
            network.set_submodule(name, layer.base_layer)
