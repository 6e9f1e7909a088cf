"""LoRA through `peft`: adding it and merging it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ...errors import InputError
from .kernels import tuned_for_cpu


class BlockLayers(NamedTuple):
    """The layers of one block that LoRA adapts: `attention` always, and `mlp` on request."""

    attention: Sequence[str]
    mlp: Sequence[str]


class PackedDropout(nn.Dropout):
    """A CPU draws one random number at a time, so there each draw decides for four elements."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and tuned_for_cpu(input)):
            return super().forward(input)
        draws = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(1 << 63), None).view(torch.int16)
        kept = draws[: input.numel()].view(input.shape) >= int(self.p * (1 << 16)) - (1 << 15)
        return (input * kept).div_(1 - self.p)


def lora_layers(network: nn.Module) -> dict[str, Any]:
    return {name: layer for name, layer in network.named_modules() if hasattr(layer, "lora_A")}


def add_lora(
    network: nn.Module,
    blocks: Sequence[BlockLayers],
    rank: int = 8,
    alpha: float = 32,
    dropout: float = 0.1,
    mlp: bool = False,
    from_block: int = 0,
) -> None:
    """Adapt each block's attention and, with `mlp`, its MLP.

    Blocks before `from_block` stay frozen, which spares them the backward pass.
    """
    from peft import LoraConfig, inject_adapter_in_model

    targets = [name for block in blocks[from_block:] for name in (*block.attention, *(block.mlp if mlp else ()))]
    if not targets:
        raise InputError(f"LoRA has no layer to adapt from block {from_block} of {len(blocks)}: lower from_block.")
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=alpha, lora_dropout=dropout, target_modules=targets), network)
    for layer in lora_layers(network).values():
        layer.cast_input_dtype_enabled = False  # Autocast would only cast it back.
        if dropout:
            layer.lora_dropout["default"] = PackedDropout(dropout)


@torch.no_grad()
def merge_lora(network: nn.Module) -> None:
    """Replace each LoRA layer by a plain one. Unlike `peft`, this leaves the frozen tensors unwritten."""
    for name, layer in lora_layers(network).items():
        base = layer.base_layer
        for adapter in layer.lora_A:
            wanted = not layer.disable_adapters and (layer.merged or adapter in layer.active_adapters)
            if layer.merged and not wanted and adapter in layer.merged_adapters:
                base.weight = base.weight - layer.get_delta_weight(adapter)
            elif wanted and not layer.merged:
                base.weight = layer.get_delta_weight(adapter).add_(base.weight)
        network.set_submodule(name, base)
