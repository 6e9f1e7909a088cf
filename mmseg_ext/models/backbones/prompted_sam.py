"""SAUGE's backbone: all of SAM, frozen, prompted with a grid of points."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import torch
from mmseg.registry import MODELS
from torch import Tensor

from ..sam_geometry import fitted_size, to_canvas
from .base import Backbone, OutputShape, look_up_size
from .kernels import join
from .lora import BlockLayers
from .sam_decoder import PointDecoder
from .sam_masks import count_mask_edges
from .sam_modules import SIZES, build_sam, to_meta_names
from .sam_vit import ImageEncoder


class SAMFeatures(NamedTuple):
    """S is a sixteenth of the canvas."""

    shallow: Tensor  # (B, C, S, S), from the first block
    embedding: Tensor  # (B, 256, S, S), from the encoder's neck
    mask_embeddings: Iterable[Tensor]  # (prompts, 32, 4 S, 4 S) in chunks, image by image; to be read once
    edge_count: Tensor | None  # uint8 (B, H, W), in training only


@MODELS.register_module()
class PromptedSAM(Backbone):
    """Takes normalised RGB images at their own size.

    Args:
        size: "base", "large" or "huge", or the arguments of `build_encoder`.
        canvas: The longest side that SAM sees, a multiple of 16. It was trained at 1024.
        grid: The prompts along each side.
    """

    def __init__(self, size: str | dict, weights: str, canvas: int = 1024, grid: int = 8, cache_gb: float = 0) -> None:
        super().__init__(weights, "frozen", cache_gb)
        architecture = look_up_size(size, SIZES)
        self.sam = self.load_pretrained(lambda: build_sam(architecture, canvas), to_meta_names)
        first_and_last = (0, architecture["depth"] - 1)
        self.sam["image_encoder"] = ImageEncoder(self.sam.image_encoder, first_and_last, with_neck=True)
        self.output_shapes = (OutputShape(architecture["width"], 16), OutputShape(256, 16), OutputShape(32, 4))
        self.apply_tuning()
        self.canvas, self.grid = canvas, grid

    def block_layers(self) -> list[BlockLayers]:
        return self.sam.image_encoder.block_layers("sam.image_encoder")

    def cache_settings(self) -> str:
        return f"{self.canvas} {self.grid}"

    def forward(self, images: Tensor) -> SAMFeatures:
        # A CPU gains nothing from a batch, and the cache holds single images.
        batches = images.split(1) if images.is_cpu or self.caching else (images,)
        entries, decoded = zip(*map(self._run, batches), strict=True)
        joined = {name: join([entry[name] for entry in entries], 0) for name in entries[0]}
        return SAMFeatures(joined["shallow"], joined["embedding"], chain(*decoded), joined.get("edge_count"))

    def _run(self, images: Tensor) -> tuple[dict[str, Tensor], Iterable[Tensor]]:
        size = (images.shape[2], images.shape[3])
        decoded: list[Tensor] = []

        def count_edges(embedding: Tensor) -> Tensor:
            chunks, masks = zip(*self._decode(embedding, size, with_masks=True), strict=True)
            decoded.extend(chunks)
            logits, ious = (join(parts, 0).flatten(0, 1) for parts in zip(*masks, strict=True))
            return count_mask_edges(logits, ious, size)

        def compute(images: Tensor) -> dict[str, Tensor]:
            entry = self._encode(images)
            if self.caching:
                entry["embedding"] = entry["embedding"].half().float()  # As a hit will decode it.
            if self.training:
                entry["edge_count"] = torch.stack([count_edges(one) for one in entry["embedding"].split(1)])
            return entry

        entry = self.cached(images, compute) if self.caching else compute(images)
        # The mask embeddings are half a gigabyte an image, so they are decoded only as the neck takes them.
        later = (chunk for one in entry["embedding"].split(1) for chunk, _ in self._decode(one, size, with_masks=False))
        return entry, decoded or later

    def _encode(self, images: Tensor) -> dict[str, Tensor]:
        shallow, deepest = self.sam.image_encoder(to_canvas(images, self.canvas))
        return {"shallow": shallow, "embedding": self.sam.image_encoder.neck(deepest)}

    def _decode(self, embedding: Tensor, size: tuple[int, int], with_masks: bool) -> Iterator[tuple]:
        height, width = fitted_size(size, self.canvas)
        centres = (torch.arange(self.grid, device=embedding.device) + 0.5) / self.grid
        points = torch.cartesian_prod(centres * height, centres * width).flip(1)
        decoder = PointDecoder(self.sam, embedding)
        # Two prompts at full size fit a CPU's cache.
        chunk = max(2, 2 * (1024 // self.canvas) ** 2) if embedding.is_cpu else len(points)
        return (decoder(part, with_masks) for part in points.split(chunk))
