"""SAUGE's backbone: all of SAM, frozen, prompted with a grid of points."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import torch
from mmseg.registry import MODELS
from torch import Tensor

from ..sam_geometry import fitted_size, to_canvas
from .frozen import FrozenBackbone, freeze, look_up_size
from .sam_decoder import PointDecoder
from .sam_masks import count_mask_edges
from .sam_modules import SIZES, build_sam, to_meta_names
from .sam_vit import run_blocks


class SAMFeatures(NamedTuple):
    """S is a sixteenth of the canvas."""

    shallow: Tensor  # (B, C, S, S), from the first block
    embedding: Tensor  # (B, 256, S, S), from the encoder's neck
    mask_embeddings: Iterable[Tensor]  # (prompts, 32, 4 S, 4 S) in chunks, image by image; to be read once
    edge_count: Tensor | None  # uint8 (B, H, W), in training only


@MODELS.register_module()
class PromptedSAM(FrozenBackbone):
    """Takes normalised RGB images at their own size.

    Args:
        size: "base", "large" or "huge", or the arguments of `build_encoder`.
        canvas: The longest side that SAM sees, a multiple of 16. It was trained at 1024.
        grid: The prompts along each side.
    """

    def __init__(self, size: str | dict, weights: str, canvas: int = 1024, grid: int = 8, cache_gb: float = 0) -> None:
        super().__init__(weights, cache_gb)
        architecture = look_up_size(size, SIZES)
        self.sam = self.load_pretrained(lambda: build_sam(architecture, canvas), to_meta_names)
        freeze(self.sam)
        self.canvas, self.grid = canvas, grid

    def forward(self, images: Tensor) -> SAMFeatures:
        entries, decoded = zip(*(self._run(image[None]) for image in images), strict=True)
        joined = {name: torch.cat([entry[name] for entry in entries]) for name in entries[0]}
        return SAMFeatures(joined["shallow"], joined["embedding"], chain(*decoded), joined.get("edge_count"))

    def _run(self, image: Tensor) -> tuple[dict[str, Tensor], Iterable[Tensor]]:
        size = (image.shape[2], image.shape[3])
        decoded: list[Tensor] = []

        def compute(image: Tensor) -> dict[str, Tensor]:
            entry = self._encode(image)
            if self.caching:
                entry["embedding"] = entry["embedding"].half().float()  # As a hit will decode it.
            if self.training:
                chunks, masks = zip(*self._decode(entry["embedding"], size, with_masks=True), strict=True)
                decoded.extend(chunks)
                logits, ious = (torch.cat(parts).flatten(0, 1) for parts in zip(*masks, strict=True))
                entry["edge_count"] = count_mask_edges(logits, ious, size)[None]
            return entry

        entry = self.cached(image, compute, f"{self.canvas} {self.grid}") if self.caching else compute(image)
        # The mask embeddings are half a gigabyte, so they are decoded only as the neck takes them.
        return entry, decoded or (chunk for chunk, _ in self._decode(entry["embedding"], size, with_masks=False))

    def _encode(self, image: Tensor) -> dict[str, Tensor]:
        blocks = run_blocks(self.sam.image_encoder, to_canvas(image, self.canvas))
        shallow = deepest = next(blocks)
        for deepest in blocks:  # noqa: B007
            pass
        return {"shallow": shallow, "embedding": self.sam.image_encoder.neck(deepest)}

    def _decode(self, embedding: Tensor, size: tuple[int, int], with_masks: bool) -> Iterator[tuple]:
        height, width = fitted_size(size, self.canvas)
        centres = (torch.arange(self.grid, device=embedding.device) + 0.5) / self.grid
        points = torch.cartesian_prod(centres * height, centres * width).flip(1)
        decoder = PointDecoder(self.sam, embedding)
        # Two prompts at full size fit a CPU's cache.
        chunk = max(2, 2 * (1024 // self.canvas) ** 2) if embedding.is_cpu else len(points)
        return (decoder(part, with_masks) for part in points.split(chunk))
