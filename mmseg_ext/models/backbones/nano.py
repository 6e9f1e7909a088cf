"""A backbone of 0.6 million weights, all of which its checkpoints hold."""

import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from ...io.weights import find_weights, read_tensors
from .base import OutputShape, stretch_to_multiple


class _Block(nn.Module):
    """ResNet's basic block, without BatchNorm."""

    def __init__(self, in_channels: int, channels: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1, self.conv2 = nn.Conv2d(in_channels, channels, 3, stride, 1), nn.Conv2d(channels, channels, 3, 1, 1)
        self.shortcut = nn.Conv2d(in_channels, channels, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        return self.conv2(self.conv1(maps).relu_()).add_(self.shortcut(maps)).relu_()


@MODELS.register_module()
class NanoBackbone(BaseModule):
    """ResNet-18's stem and first three blocks, and then three narrow blocks that see further.

    Args:
        pretrained: A hub name or file of `timm`'s ResNet-18. Only training reads it.
    """

    output_shapes = (OutputShape(64, 4), OutputShape(128, 8), OutputShape(64, 16), OutputShape(56, 32))

    def __init__(self, pretrained: str | None = None) -> None:
        super().__init__()
        self.pretrained = pretrained
        self.stem = nn.Sequential(nn.Conv2d(3, 64, 7, 2, 3), nn.ReLU(True), nn.MaxPool2d(3, 2, 1))
        stages = (
            nn.Sequential(_Block(64, 64), _Block(64, 64)),
            _Block(64, 128, 2),
            nn.Sequential(_Block(128, 64, 2), _Block(64, 64)),
            _Block(64, 56, 2),
        )
        self.stages = nn.ModuleList(stages)

    def init_weights(self) -> None:
        if not self.pretrained:
            return
        resnet = read_tensors(find_weights(self.pretrained))
        sources = {"stem.0": ("conv1", "bn1"), "stages.1.shortcut": ("layer2.0.downsample.0", "layer2.0.downsample.1")}
        for own, block in {"stages.0.0": "layer1.0", "stages.0.1": "layer1.1", "stages.1": "layer2.0"}.items():
            sources |= {f"{own}.conv{n}": (f"{block}.conv{n}", f"{block}.bn{n}") for n in (1, 2)}
        for own, (conv, norm) in sources.items():
            mean, variance, scale, shift = (
                resnet[f"{norm}.{name}"] for name in ("running_mean", "running_var", "weight", "bias")
            )
            weight, bias = fuse_conv_bn_weights(resnet[f"{conv}.weight"], None, mean, variance, 1e-5, scale, shift)
            self.get_submodule(own).load_state_dict(dict(weight=weight, bias=bias))

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """(B, 3, H, W) -> four maps at strides 4 to 32, of the image stretched to multiples of 32."""
        maps = [self.stem(stretch_to_multiple(images, 32).contiguous(memory_format=torch.channels_last))]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return tuple(maps[1:])
