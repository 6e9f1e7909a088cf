"""BED-SAM2's decoder."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from mmseg.utils import SampleList
from torch import Tensor, nn

from ...errors import InputError


@MODELS.register_module()
class UNetHead(BaseDecodeHead):
    """A U-Net decoder with a supervised output at each level. The finest is the prediction.

    Args:
        share_block: One block and one classifier for all levels, as in BED-SAM2's released program.
    """

    def __init__(self, share_block: bool = False, **kwargs: Any) -> None:
        defaults = dict(norm_cfg=dict(type="BN"), dropout_ratio=0, threshold=0.5, init_cfg=None)
        super().__init__(input_transform="multiple_select", **{**defaults, **kwargs})
        *skips, deepest = self.in_channels
        below = [deepest] + [self.channels] * (len(skips) - 1)
        widths = [skip + other for skip, other in zip(reversed(skips), below, strict=True)]
        if share_block and len(set(widths)) > 1:
            raise InputError("UNetHead can share a block only if every input has `channels` channels.")
        self.levels = len(widths)
        self.blocks = nn.ModuleList(self._block(width) for width in widths[: 1 if share_block else None])
        self.side_classifiers = nn.ModuleList(nn.Conv2d(self.channels, self.out_channels, 1) for _ in self.blocks[1:])

    def _block(self, in_channels: int) -> nn.Sequential:
        layers = [
            ConvModule(channels, self.channels, 3, padding=1, norm_cfg=self.norm_cfg, act_cfg=self.act_cfg)
            for channels in (in_channels, self.channels)
        ]
        for layer in layers:
            layer.conv.reset_parameters()  # torch's initialisation, as in the paper's program.
        return nn.Sequential(*layers)

    def _decode(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        """Each level's features, coarsest first."""
        *skips, maps = self._transform_inputs(inputs)
        decoded = []
        for level, skip in enumerate(reversed(skips)):
            maps = F.interpolate(maps, skip.shape[2:], mode="bilinear", align_corners=True).to(skip.dtype)
            maps = self.blocks[level % len(self.blocks)](torch.cat([skip, maps], 1))
            decoded.append(maps)
        return decoded

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return self.cls_seg(self._decode(inputs)[-1]).float()

    def _side_logits(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        sides: list[Any] = list(self.side_classifiers) or [self.conv_seg] * (self.levels - 1)
        return [classify(maps) for classify, maps in zip([*sides, self.cls_seg], self._decode(inputs), strict=True)]

    def loss(self, inputs: Sequence[Tensor], batch_data_samples: SampleList, train_cfg: Any) -> dict[str, Tensor]:
        return self.summed_losses(self._side_logits(inputs), batch_data_samples)

    def summed_losses(self, outputs: Sequence[Tensor], samples: SampleList) -> dict[str, Tensor]:
        """Each loss, at the labels' size, summed over logits (B, C, h, w) of any sizes."""
        labels = self._stack_batch_gt(samples)[:, 0]
        criteria: Any = self.loss_decode if isinstance(self.loss_decode, nn.ModuleList) else [self.loss_decode]
        losses: dict[str, Any] = {}
        for output in outputs:
            logits = output.float().contiguous()
            logits = F.interpolate(logits, labels.shape[1:], mode="bilinear", align_corners=self.align_corners)
            weight = self.sampler.sample(logits, labels[:, None]) if self.sampler else None
            for criterion in criteria:
                loss = criterion(logits, labels, weight=weight, ignore_index=self.ignore_index)
                losses[criterion.loss_name] = losses.get(criterion.loss_name, 0) + loss
        return losses
