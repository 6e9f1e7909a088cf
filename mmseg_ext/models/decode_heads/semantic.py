"""BED-SAM2's decoder, with a second opinion from a ViT that knows what things are."""

from collections.abc import Sequence
from typing import Any

from mmseg.registry import MODELS
from mmseg.utils import SampleList
from torch import Tensor

from .unet import UNetHead


@MODELS.register_module()
class SemanticUNetHead(UNetHead):
    """Adds the logits of a `TokenDecoder` to the U-Net's. Each has its own loss, so neither leans on the other.

    The inputs are a pyramid, finest level first, and then the ViT's maps.

    Args:
        semantic: The `TokenDecoder`, whose finer maps are the pyramid's first.
        mix: The factors on the U-Net's logits and on the `TokenDecoder`'s.
    """

    def __init__(self, semantic: dict, mix: Sequence[float] = (0.5, 0.5), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.semantic, self.mix = MODELS.build(semantic), mix

    def semantic_logits(self, inputs: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """(B, 1, ...) at the ViT's size and at the finest level's. The pyramid's coarser levels may be left out."""
        return self.semantic(inputs[-self.semantic.token_maps :], inputs[: self.semantic.detail_maps])

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return self.mix[0] * super().forward(inputs) + self.mix[1] * self.semantic_logits(inputs)[1]

    def loss(self, inputs: Sequence[Tensor], batch_data_samples: SampleList, train_cfg: Any) -> dict[str, Tensor]:
        return self.summed_losses([*self._side_logits(inputs), *self.semantic_logits(inputs)], batch_data_samples)
