"""SAM 2's Hiera: its modules are our own, so no library's renamed layer can reach a checkpoint."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ...io.weights import Renames, rename_keys
from .base import Backbone, OutputShape, look_up_size, stretch_to_multiple
from .hiera_block import HieraBlock
from .lora import BlockLayers

STRIDE = 32
SIZES: dict[str, dict] = {
    "tiny": dict(width=96, heads=1, depths=(1, 2, 7, 2), global_blocks=(5, 7, 9)),
    "small": dict(width=96, heads=1, depths=(1, 2, 11, 2), global_blocks=(7, 10, 13)),
    "base-plus": dict(width=112, heads=2, depths=(2, 3, 16, 3), global_blocks=(12, 16, 20), positions=14),
    "large": dict(width=144, heads=2, depths=(2, 6, 36, 4), global_blocks=(23, 33, 43), windows=(8, 4, 16, 8)),
}
# The hub's prefix, then Meta's names.
_RENAMES: Renames = (
    (r"^(vision_encoder\.backbone|image_encoder\.trunk)\.", ""),
    (r"^patch_embed\.proj\.", "patch_embed.projection."),
    (r"\.norm(\d)\.", r".layer_norm\1."),
    (r"\.mlp\.layers\.0\.", ".mlp.proj_in."),
    (r"\.mlp\.layers\.1\.", ".mlp.proj_out."),
)


def _to_trunk_names(tensors: dict) -> dict[str, Tensor]:
    return rename_keys(tensors.get("model", tensors), _RENAMES)


class HieraTrunk(nn.Module):
    """The layers that SAM 2's weights fill. `positions` is the side of the position embedding."""

    def __init__(
        self,
        width: int,
        heads: int,
        depths: Sequence[int],
        global_blocks: Sequence[int],
        windows: Sequence[int] = (8, 4, 14, 7),
        positions: int = 7,
    ) -> None:
        super().__init__()
        self.patch_embed = nn.ModuleDict(dict(projection=nn.Conv2d(3, width, 7, stride=4, padding=3)))
        self.pos_embed = nn.Parameter(torch.zeros(1, width, positions, positions))
        self.pos_embed_window = nn.Parameter(torch.zeros(1, width, windows[0], windows[0]))
        self.stage_ends = [end - 1 for end in accumulate(depths)]
        stages = [stage for stage, depth in enumerate(depths) for _ in range(depth)]
        # A stage's first block takes the width and the windows of the stage before.
        self.blocks = nn.ModuleList(
            HieraBlock(
                width << before, width << stage, heads << stage, 0 if index in global_blocks else windows[before]
            )
            for index, (before, stage) in enumerate(pairwise([0, *stages]))
        )
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None and not layer.bias.is_meta:
                nn.init.normal_(layer.weight, std=0.02)
                nn.init.zeros_(layer.bias)

    def embed(self, images: Tensor) -> Tensor:
        """(B, C, H, W) -> (B, H / 4, W / 4, width)."""
        tokens = self.patch_embed["projection"](images.contiguous(memory_format=torch.channels_last))
        tokens = tokens.permute(0, 2, 3, 1)
        return tokens + self._positions(tokens.shape[1:3]).to(tokens.dtype)

    def _positions(self, size: Sequence[int]) -> Tensor:
        """(H, W, C): the position embedding, stretched bicubically along one axis at a time, plus the windows'."""
        coarse, window = self.pos_embed[0].permute(1, 2, 0), self.pos_embed_window[0].permute(1, 2, 0)
        count, side = coarse.shape[0], window.shape[0]
        identity = torch.eye(count, device=coarse.device)[None, None]
        rows, columns = (F.interpolate(identity, (length, count), mode="bicubic")[0, 0] for length in size)
        with torch.autocast(coarse.device.type, enabled=False):
            stretched = columns @ (rows @ coarse.flatten(1)).unflatten(1, coarse.shape[1:])
        return (stretched.view(size[0] // side, side, size[1] // side, side, -1) + window[:, None]).view(*size, -1)


@MODELS.register_module()
class Hiera(Backbone):
    """The image encoder of SAM 2 and 2.1, without its neck.

    Args:
        size: "tiny", "small", "base-plus" or "large", or the arguments of `HieraTrunk`.
        in_channels: Channels past RGB get the mean of the RGB filters, times `extra_channel_gain`.
        tuning: "lora", "adapter", "frozen" or "full".
        lora: The arguments of `add_lora`; by default BED-SAM2's.
        with_cp: Compute each block again in the backward pass, to save memory.
    """

    TUNINGS = (*Backbone.TUNINGS, "adapter")

    def __init__(
        self,
        size: str | dict,
        weights: str,
        in_channels: int = 3,
        extra_channel_gain: float = 1,
        tuning: str = "lora",
        lora: dict | None = None,
        with_cp: bool = False,
        cache_gb: float = 0,
    ) -> None:
        super().__init__(weights, tuning, cache_gb)
        architecture = look_up_size(size, SIZES)
        self.trunk = self.load_pretrained(lambda: HieraTrunk(**architecture), _to_trunk_names)
        self.output_shapes = tuple(OutputShape(architecture["width"] << stage, 4 << stage) for stage in range(4))
        self.with_cp = with_cp
        self.widen_input(self.trunk.patch_embed.projection, in_channels, extra_channel_gain)
        self.apply_tuning(lora)
        self.adapters = nn.ModuleList(
            nn.Sequential(nn.Linear(block.in_channels, 32), nn.GELU(), nn.Linear(32, block.in_channels), nn.GELU())
            for block in (self.trunk.blocks if tuning == "adapter" else ())
        )

    def block_layers(self) -> list[BlockLayers]:
        blocks = [f"trunk.blocks.{index}" for index in range(len(self.trunk.blocks))]
        return [
            BlockLayers([f"{block}.attn.qkv", f"{block}.attn.proj"], [f"{block}.mlp.proj_in", f"{block}.mlp.proj_out"])
            for block in blocks
        ]

    def encode(self, images: Tensor) -> tuple[Tensor, ...]:
        """(B, C, H, W) -> four maps at strides 4 to 32, of the image stretched to multiples of 32."""
        tokens = self.trunk.embed(stretch_to_multiple(images, STRIDE))
        stages = []
        for index, block in enumerate(self.trunk.blocks):
            if self.adapters:
                tokens = tokens + self.adapters[index](tokens)
            recompute = self.with_cp and torch.is_grad_enabled()
            tokens = checkpoint(block, tokens, use_reentrant=False) if recompute else block(tokens)
            if index in self.trunk.stage_ends:
                stages.append(tokens.permute(0, 3, 1, 2))
        return tuple(stages)
