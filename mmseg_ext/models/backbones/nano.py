"""A backbone of 0.7 million weights, all of which its checkpoints hold."""

import torch
from mmseg.models.backbones import MobileNetV2
from mmseg.registry import MODELS
from torch import Tensor

from ...io.weights import find_weights, read_tensors, rename_keys
from .base import OutputShape, stretch_to_multiple

_FROM_TIMM = (
    (r"^conv_stem", "conv1.conv"),
    (r"^bn1", "conv1.bn"),
    # The first block has no expansion.
    (r"^(blocks\.0\.0)\.conv_dw", r"\1.conv.0.conv"),
    (r"^(blocks\.0\.0)\.conv_pw", r"\1.conv.1.conv"),
    (r"\.conv_pw\.", ".conv.0.conv."),
    (r"\.conv_dw\.", ".conv.1.conv."),
    (r"\.conv_pwl\.", ".conv.2.conv."),
    *((rf"\.bn{index + 1}\.", f".conv.{index}.bn.") for index in range(3)),
    *((rf"^blocks\.{index}", f"layer{index + 1}") for index in range(6)),
)


@MODELS.register_module()
class NanoBackbone(MobileNetV2):
    """MobileNetV2, up to its first block at stride 32.

    Args:
        weights: A hub name or file of `timm`'s MobileNetV2. Only training reads it.
    """

    arch_settings = [*MobileNetV2.arch_settings[:5], [6, 160, 1]]
    output_shapes = (OutputShape(24, 4), OutputShape(32, 8), OutputShape(96, 16), OutputShape(160, 32))

    def __init__(self, weights: str | None = None) -> None:
        super().__init__(strides=(1, 2, 2, 2, 1, 2), dilations=[1] * 6, out_indices=(1, 2, 4, 5))
        # The base class leaves its last width in `in_channels`, which our segmentors take for the image's.
        self.weights, self.in_channels = weights, 3

    def init_weights(self) -> None:
        if self.weights:
            tensors = rename_keys(read_tensors(find_weights(self.weights)), _FROM_TIMM)
            self.load_state_dict({key: tensors[key] for key in self.state_dict()})

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """(B, 3, H, W) -> four maps at strides 4 to 32, of the image stretched to multiples of 32."""
        return super().forward(stretch_to_multiple(images, 32).contiguous(memory_format=torch.channels_last))
