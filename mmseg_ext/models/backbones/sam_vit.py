"""SAM's image encoder at any size, with fused attention. It takes over the layers of `segment_anything`'s."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from .base import Backbone, OutputShape, look_up_size, stretch_to_multiple
from .kernels import grid_attention, in_chunks, tuned_for_cpu
from .layers import FusesActivation, has_hooks, use_fast_linear
from .lora import BlockLayers
from .sam_modules import SIZES, build_encoder, to_meta_names
from .windows import join_windows, pad_to_windows, split_windows

STRIDE = 16


def _relative_positions(table: Tensor, side: int) -> Tensor:
    """From an embedding for each offset along one axis (N, D), that between each query and key: (side, D, side)."""
    # As `segment_anything`'s `get_rel_pos`, without the calls that build its index.
    if table.shape[0] != 2 * side - 1:
        table = F.interpolate(table.T[None], [2 * side - 1], mode="linear")[0].T
    return table.unfold(0, side, 1).flip(2)


class _Attention(nn.Module):
    def __init__(self, source: Any, window: int) -> None:
        super().__init__()
        self.heads, self.window = source.num_heads, window
        self.rel_pos_h, self.rel_pos_w = source.rel_pos_h, source.rel_pos_w
        self.qkv, self.proj = source.qkv, source.proj

    def forward(self, tokens: Tensor) -> Tensor:
        size = (tokens.shape[1], tokens.shape[2])
        window, qkv = size, self.qkv(tokens)
        if self.window:
            window = (self.window, self.window)
            qkv = pad_to_windows(qkv, window, self.qkv.bias)
        query, key, value = split_windows(qkv, window, 3 * self.heads).chunk(3, 1)
        grid = query.unflatten(2, window)
        by_row = torch.einsum("bnhwc,hck->bnhwk", grid, _relative_positions(self.rel_pos_h, window[0]))
        by_column = torch.einsum("bnhwc,wck->bnhwk", grid, _relative_positions(self.rel_pos_w, window[1]))
        attended = grid_attention(query, key, value, by_row.flatten(2, 3), by_column.flatten(2, 3))
        return self.proj(join_windows(attended, window, size))


class _Block(FusesActivation):
    def __init__(self, source: Any) -> None:
        super().__init__()
        self.norm1, self.attn = source.norm1, _Attention(source.attn, source.window_size)
        self.norm2, self.mlp = source.norm2, source.mlp

    def forward(self, tokens: Tensor) -> Tensor:
        """(B, H, W, C) -> (B, H, W, C)."""
        tokens = tokens + self.attn(self.norm1(tokens))
        if not tuned_for_cpu(tokens) or has_hooks(self):
            return self._add_mlp(tokens)
        return in_chunks(self._add_mlp, tokens.flatten(0, 2), 2 * tokens.shape[3]).view(tokens.shape)

    def _add_mlp(self, tokens: Tensor) -> Tensor:
        return tokens + self.mlp(self.norm2(tokens))

    def fuse(self) -> None:
        self.mlp.lin1.gelu, self.mlp.act = True, nn.Identity()


class ImageEncoder(nn.Module):
    """Gives the outputs (B, C, H / 16, W / 16) of the blocks `out_indices`. Its `neck` is left to the caller."""

    def __init__(self, source: Any, out_indices: Sequence[int], with_neck: bool) -> None:
        super().__init__()
        self.out_indices = tuple(out_indices)
        self.pos_embed, self.patch_embed = source.pos_embed, source.patch_embed
        self.blocks = nn.ModuleList(map(_Block, source.blocks[: max(out_indices) + 1]))
        self.neck = source.neck if with_neck else None
        use_fast_linear(self)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        tokens, positions = self.patch_embed(images), self.pos_embed
        if positions.shape[1:3] != tokens.shape[1:3]:
            positions = F.interpolate(positions.permute(0, 3, 1, 2), tokens.shape[1:3], mode="bicubic")
            positions = positions.permute(0, 2, 3, 1)
        tokens, outputs = tokens.contiguous() + positions, []
        for index, block in enumerate(self.blocks):
            tokens = block(tokens)
            if index in self.out_indices:
                outputs.append(tokens.permute(0, 3, 1, 2))
        return tuple(outputs)

    def block_layers(self, prefix: str) -> list[BlockLayers]:
        blocks = [f"{prefix}.blocks.{index}" for index in range(len(self.blocks))]
        return [BlockLayers([f"{b}.attn.qkv", f"{b}.attn.proj"], [f"{b}.mlp.lin1", f"{b}.mlp.lin2"]) for b in blocks]


@MODELS.register_module()
class SAMViT(Backbone):
    """SAM's ViT as a plain backbone, for any head.

    Args:
        size: "base", "large" or "huge", or the arguments of `build_encoder`.
        out_indices: The blocks whose outputs are returned; by default the four with global attention.
        tuning: "frozen", "lora" or "full".
        lora: The arguments of `add_lora`.
    """

    def __init__(
        self,
        size: str | dict,
        weights: str,
        out_indices: Sequence[int] | None = None,
        tuning: str = "frozen",
        lora: dict | None = None,
        cache_gb: float = 0,
    ) -> None:
        super().__init__(weights, tuning, cache_gb)
        architecture = look_up_size(size, SIZES)
        self.out_indices = sorted(set(out_indices or architecture["global_blocks"]))
        self.output_shapes = (OutputShape(architecture["width"], STRIDE),) * len(self.out_indices)
        self.sam = self.load_pretrained(
            lambda: nn.ModuleDict({"image_encoder": build_encoder(**architecture)}), to_meta_names
        )
        self.sam["image_encoder"] = ImageEncoder(self.sam.image_encoder, self.out_indices, with_neck=False)
        self.apply_tuning(lora)

    def block_layers(self) -> list[BlockLayers]:
        return self.sam.image_encoder.block_layers("sam.image_encoder")

    def cache_settings(self) -> str:
        return str(self.out_indices)

    def encode(self, images: Tensor) -> tuple[Tensor, ...]:
        """(B, 3, H, W) -> maps at stride 16, of the image stretched to multiples of 16."""
        return self.sam.image_encoder(stretch_to_multiple(images, STRIDE))
