"""SAM 2's Hiera: the modules of `transformers`, run without its wasted work."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ...errors import InputError
from ...io.cache import digest
from ...io.weights import Renames, rename_keys
from .frozen import FrozenBackbone, freeze, look_up_size
from .hiera_block import run_block
from .lora import add_lora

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


def build_trunk(
    width: int,
    heads: int,
    depths: tuple,
    global_blocks: tuple,
    windows: tuple = (8, 4, 14, 7),
    positions: int = 7,
) -> nn.Module:
    from transformers import Sam2HieraDetConfig, Sam2HieraDetModel

    config = Sam2HieraDetConfig(
        hidden_size=width,
        embed_dim_per_stage=[width << stage for stage in range(4)],
        num_attention_heads_per_stage=[heads << stage for stage in range(4)],
        blocks_per_stage=list(depths),
        global_attention_blocks=list(global_blocks),
        window_size_per_stage=list(windows),
        window_positional_embedding_background_size=[positions, positions],
    )
    return Sam2HieraDetModel(config)


def _positions(trunk: Any, size: Sequence[int]) -> Tensor:
    """(H, W, C): the position embedding, stretched bicubically along one axis at a time, plus the windows'."""
    coarse, window = trunk.pos_embed[0].permute(1, 2, 0), trunk.pos_embed_window[0].permute(1, 2, 0)
    identity = torch.eye(len(coarse), device=coarse.device)[None, None]
    rows, columns = (F.interpolate(identity, (side, len(coarse)), mode="bicubic")[0, 0] for side in size)
    with torch.autocast(coarse.device.type, enabled=False):
        stretched = columns @ (rows @ coarse.flatten(1)).unflatten(1, coarse.shape[1:])
    side = len(window)
    return (stretched.view(size[0] // side, side, size[1] // side, side, -1) + window[:, None]).view(*size, -1)


@MODELS.register_module()
class Hiera(FrozenBackbone):
    """The image encoder of SAM 2 and 2.1, without its neck.

    Args:
        size: "tiny", "small", "base-plus" or "large", or the arguments of `build_trunk`.
        in_channels: Channels past RGB get the mean of the RGB filters, times `extra_channel_gain`.
        tuning: "lora", "adapter" or "frozen".
        lora: The arguments of `add_lora`; by default BED-SAM2's.
        with_cp: Compute each block again in the backward pass, to save memory.
    """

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
        super().__init__(weights, cache_gb)
        if tuning not in ("lora", "adapter", "frozen"):
            raise InputError(f"Hiera's tuning must be 'lora', 'adapter' or 'frozen', not {tuning!r}.")
        if cache_gb and tuning != "frozen":
            raise InputError("Only frozen features can be cached. Set tuning='frozen', or cache_gb=0.")
        architecture = look_up_size(size, SIZES)
        self.trunk = self.load_pretrained(lambda: build_trunk(**architecture), _to_trunk_names)
        self.in_channels, self.with_cp = in_channels, with_cp
        if in_channels > 3:
            self._widen_input(extra_channel_gain)
        if tuning == "lora":
            add_lora(self.trunk, **(lora or {}))
        freeze(self.trunk)
        self.adapters = nn.ModuleList(
            nn.Sequential(nn.Linear(block.dim, 32), nn.GELU(), nn.Linear(32, block.dim), nn.GELU())
            for block in (self.trunk.blocks if tuning == "adapter" else ())
        )

    def _widen_input(self, gain: float) -> None:
        embedding = self.trunk.patch_embed.projection
        extra = gain * embedding.weight.mean(1, keepdim=True).expand(-1, self.in_channels - 3, -1, -1)
        embedding.weight = nn.Parameter(torch.cat([embedding.weight, extra], 1), requires_grad=False)
        # These filters are frozen too, so a checkpoint must not meet others.
        variant = f"with {self.in_channels} channels and gain {gain:g}"
        self.fingerprint = digest([], f"{self.fingerprint} {variant}")[:32]
        self.weights = f"{self.weights} {variant}"

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """(B, C, H, W) -> four maps at strides 4 to 32, of the image stretched to multiples of 32."""
        if images.shape[1] != self.in_channels:
            raise InputError(
                f"The backbone takes {self.in_channels} channels but the pipeline gives {images.shape[1]}. "
                "Make model.backbone.in_channels and the AddDepthChannel step agree."
            )
        if not self.caching:
            return self._encode(images)
        entries = [self.cached(image[None], self._encode_for_cache, "") for image in images]
        return tuple(torch.cat([e[str(stage)] for e in entries]).permute(0, 3, 1, 2) for stage in range(4))

    def _encode_for_cache(self, image: Tensor) -> dict[str, Tensor]:
        return {str(stage): feature.permute(0, 2, 3, 1) for stage, feature in enumerate(self._encode(image))}

    def _encode(self, images: Tensor) -> tuple[Tensor, ...]:
        # Padding would shift the maps against the image in heads that simply resize them.
        size = [-(-side // STRIDE) * STRIDE for side in images.shape[2:]]
        if size != list(images.shape[2:]):
            images = F.interpolate(images, size, mode="bilinear")
        tokens = self.trunk.patch_embed.projection(images.contiguous(memory_format=torch.channels_last))
        tokens = tokens.permute(0, 2, 3, 1)
        tokens = tokens + _positions(self.trunk, tokens.shape[1:3]).to(tokens.dtype)
        stages = []
        for index, block in enumerate(self.trunk.blocks):
            if self.adapters:
                tokens = tokens + self.adapters[index](tokens)
            if self.with_cp and torch.is_grad_enabled():
                tokens = checkpoint(run_block, block, tokens, use_reentrant=False)
            else:
                tokens = run_block(block, tokens)
            if index in self.trunk.stage_ends:
                stages.append(tokens.permute(0, 3, 1, 2))
        return tuple(stages)
