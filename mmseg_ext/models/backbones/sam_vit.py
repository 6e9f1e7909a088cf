"""SAM's image encoder at any size, with fused attention."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import InputError
from .frozen import FrozenBackbone, freeze, look_up_size
from .kernels import grid_attention, in_chunks
from .lora import add_lora, project
from .sam_modules import SIZES, build_encoder, to_meta_names
from .windows import join_windows, pad_to_windows, split_windows


def _offset_codes(table: Tensor, side: int) -> Tensor:
    """From a code for each offset along one axis (N, D), the code between each query and key: (side, D, side)."""
    # As `segment_anything`'s `get_rel_pos`, without the calls that build its index.
    if len(table) != 2 * side - 1:
        table = F.interpolate(table.T[None], 2 * side - 1, mode="linear")[0].T
    return table.unfold(0, side, 1).flip(2)


def _attend(block: Any, tokens: Tensor) -> Tensor:
    layers = block.attn
    size = (tokens.shape[1], tokens.shape[2])
    window = (block.window_size, block.window_size) if block.window_size else size
    qkv = pad_to_windows(project(layers.qkv, tokens), window, layers.qkv.bias)
    query, key, value = split_windows(qkv, window, 3 * layers.num_heads).chunk(3, 1)
    grid = query.unflatten(2, window)
    by_row = torch.einsum("bnhwc,hck->bnhwk", grid, _offset_codes(layers.rel_pos_h, window[0])).flatten(2, 3)
    by_column = torch.einsum("bnhwc,wck->bnhwk", grid, _offset_codes(layers.rel_pos_w, window[1])).flatten(2, 3)
    return project(layers.proj, join_windows(grid_attention(query, key, value, by_row, by_column), window, size))


def _add_feed_forward(block: Any, tokens: Tensor) -> Tensor:
    def run(rows: Tensor) -> Tensor:
        return rows + project(block.mlp.lin2, project(block.mlp.lin1, block.norm2(rows), gelu=True))

    return in_chunks(run, tokens.flatten(0, 2), 2 * tokens.shape[3]).view(tokens.shape)


def run_blocks(encoder: Any, images: Tensor) -> Iterator[Tensor]:
    """Yield each block's output (B, C, H / 16, W / 16) for images (B, 3, H, W), sides in multiples of 16."""
    tokens = encoder.patch_embed(images)
    positions = encoder.pos_embed
    if positions.shape[1:3] != tokens.shape[1:3]:
        positions = F.interpolate(positions.permute(0, 3, 1, 2), tokens.shape[1:3], mode="bicubic")
        positions = positions.permute(0, 2, 3, 1)
    tokens = tokens.contiguous() + positions
    for block in encoder.blocks:
        tokens = tokens + _attend(block, block.norm1(tokens))
        tokens = _add_feed_forward(block, tokens)
        yield tokens.permute(0, 3, 1, 2)


@MODELS.register_module()
class SAMViT(FrozenBackbone):
    """SAM's ViT as a plain backbone, for any head.

    Args:
        size: "base", "large" or "huge", or the arguments of `build_encoder`.
        out_indices: The blocks whose outputs are returned; by default the four with global attention.
        tuning: "lora" or "frozen".
        lora: The arguments of `add_lora`.
    """

    def __init__(
        self,
        size: str | dict,
        weights: str,
        out_indices: Sequence[int] | None = None,
        tuning: str = "frozen",
        lora: dict | None = None,
    ) -> None:
        super().__init__(weights)
        if tuning not in ("lora", "frozen"):
            raise InputError(f"SAMViT's tuning must be 'lora' or 'frozen', not {tuning!r}.")
        architecture = look_up_size(size, SIZES)
        self.out_indices = tuple(out_indices or architecture["global_blocks"])
        self.sam = self.load_pretrained(
            lambda: nn.ModuleDict({"image_encoder": build_encoder(**architecture)}), to_meta_names
        )
        encoder = self.sam.image_encoder
        del encoder.neck, encoder.blocks[max(self.out_indices) + 1 :]
        if tuning == "lora":
            add_lora(self.sam, **(lora or {}))
        freeze(self.sam)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """(B, 3, H, W) -> maps at stride 16, of the image stretched to multiples of 16."""
        images = F.interpolate(images, [-(-side // 16) * 16 for side in images.shape[2:]], mode="bilinear")
        outputs = enumerate(run_blocks(self.sam.image_encoder, images))
        return tuple(output for index, output in outputs if index in self.out_indices)
