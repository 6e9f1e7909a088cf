"""Masks of thin and small things: any mask model, run in windows and refined at the pixel."""

from typing import Any

import torch
import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmseg.registry import MODELS
from mmseg.utils import SampleList
from torch import Tensor, nn

from .mask import MaskSegmentor
from .tiles import predict_in_tiles

# A probability of 5%. Starting from a half, the first steps would go into darkening the background.
_PRIOR_LOGIT = -3


def _resized(maps: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(maps, like.shape[2:], mode="bilinear")


def _conv(source: int, channels: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    return ConvModule(source, channels, kernel, stride, kernel // 2, norm_cfg=dict(type="BN"))


class DetailRefiner(nn.Module):
    """A U-Net of two levels, at strides 1 and 2, which a decoder at stride 4 or more leaves out."""

    def __init__(self, context_channels: int, channels: int) -> None:
        super().__init__()
        wide = 2 * channels
        self.stem = _conv(3, channels)
        self.down = nn.Sequential(_conv(channels, wide, stride=2), _conv(wide, wide))
        self.context = _conv(context_channels, wide, kernel=1)
        self.up = nn.Sequential(_conv(wide, wide), _conv(wide, channels))
        self.fuse = _conv(channels, channels)
        self.classifier = nn.Conv2d(channels, 1, 1)
        nn.init.zeros_(self.classifier.weight)

    def forward(self, images: Tensor, context: Tensor) -> Tensor:
        """Images (B, 3, H, W) and coarser context (B, C, h, w) -> a correction of the logits (B, 1, H, W)."""
        full = self.stem(images.contiguous(memory_format=torch.channels_last))
        half = self.down(full)
        half = self.up(half + _resized(self.context(context), half))
        return self.classifier(self.fuse(full + _resized(half, full))).float()


@MODELS.register_module()
class DetailMaskSegmentor(MaskSegmentor):
    """Adds a `DetailRefiner` to a head with one output channel. The head's loss is applied before and after it.

    With `test_cfg.mode="slide"`, the windows fade into each other, and so leave no seams.

    Args:
        detail_channels: The refiner's width at full resolution.
        coarse_weight: The weight of the loss on the head's own logits.
    """

    def __init__(self, detail_channels: int = 16, coarse_weight: float = 0.4, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        widths = self.decode_head.in_channels
        self.detail = DetailRefiner((widths if isinstance(widths, int) else widths[0]) + 1, detail_channels)
        self.coarse_weight = coarse_weight

    def init_weights(self) -> None:
        super().init_weights()
        nn.init.zeros_(self.decode_head.conv_seg.weight)
        nn.init.constant_(self.decode_head.conv_seg.bias, _PRIOR_LOGIT)

    def _logits(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The head's logits and the refined ones, each (B, 1, H, W)."""
        features = self.extract_feat(inputs)
        logits, finest = self.decode_head(features), self.decode_head._transform_inputs(features)
        finest = finest if isinstance(finest, Tensor) else finest[0]
        context = torch.cat([finest, _resized(logits, finest).to(finest.dtype)], 1)
        coarse = _resized(logits.float(), inputs)
        return coarse, coarse + self.detail(inputs[:, :3], context)

    def _forward(self, inputs: Tensor, data_samples: Any = None) -> Tensor:
        return self._logits(inputs)[1]

    def encode_decode(self, inputs: Tensor, batch_img_metas: list[dict]) -> Tensor:
        return self._forward(inputs)

    def slide_inference(self, inputs: Tensor, batch_img_metas: list[dict]) -> Tensor:
        return predict_in_tiles(self._forward, inputs, self.test_cfg.crop_size, self.test_cfg.stride, feather=True)

    def loss(self, inputs: Tensor, data_samples: SampleList) -> dict[str, Tensor]:
        head = self.decode_head
        labels = head._stack_batch_gt(data_samples)[:, 0]
        criteria = head.loss_decode if isinstance(head.loss_decode, nn.ModuleList) else [head.loss_decode]
        coarse, refined = (
            torch.stack([criterion(logits, labels, ignore_index=head.ignore_index) for criterion in criteria]).sum()
            for logits in self._logits(inputs)
        )
        return {"loss_coarse": self.coarse_weight * coarse, "loss_refined": refined}
