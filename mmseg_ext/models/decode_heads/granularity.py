"""SAUGE's head: four edge maps from three side features, and their losses."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from mmseg.utils import SampleList
from torch import Tensor, nn


def _join(maps: Sequence[Tensor]) -> Tensor:
    """Maps (C, H, W) of any sizes -> (C, all pixels), so that a mixed batch needs no padding."""
    return torch.cat([x.flatten(1) for x in maps], 1)


@MODELS.register_module()
class GranularityHead(BaseDecodeHead):
    """Gives the logits (B, 4, H, W) of the coarse, medium, fine and final maps.

    Args:
        channels: Of each of the three inputs.
        loss_decode: On the final map, such as `GuideLoss` or `BalancedBCELoss`.
        loss_side: On each side map, or a list with one for coarse, medium and fine, or None.
        loss_differ: On the three side maps together, or None.
        zeta: The final label is where a draw from the annotators' distribution reaches this.
    """

    def __init__(
        self,
        channels: int,
        loss_decode: dict,
        loss_side: dict | Sequence[dict] | None = None,
        loss_differ: dict | None = None,
        zeta: float = 0.2,
        threshold: float = 0.5,
    ) -> None:
        super().__init__(
            [channels] * 3,
            channels,
            in_index=[0, 1, 2],
            input_transform="multiple_select",
            num_classes=2,
            out_channels=1,
            threshold=threshold,
            dropout_ratio=0,
            loss_decode=loss_decode,
            init_cfg=None,
        )
        self.fuse_medium, self.fuse_fine, self.fuse_final = (nn.Conv2d(n * channels, channels, 1) for n in (2, 2, 3))
        side_cfgs = [loss_side] * 3 if isinstance(loss_side, dict) else loss_side or ()
        self.loss_side = nn.ModuleList(map(MODELS.build, side_cfgs))
        self.loss_differ = MODELS.build(loss_differ) if loss_differ else None
        self.zeta = zeta

    def _classify(self, coarse: Tensor, medium: Tensor, fine: Tensor) -> Tensor:
        """Equation 3."""
        medium = self.fuse_medium(torch.cat([coarse, medium], 1))
        fine = self.fuse_fine(torch.cat([medium, fine], 1))
        final = self.fuse_final(torch.cat([coarse, medium, fine], 1))
        return torch.cat([self.conv_seg(x) for x in (coarse, medium, fine, final)], 1)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        features = torch.cat(self._transform_inputs(inputs), 1).float()
        count = 3 * self.channels
        # Rounded logits would give flat ridges, which non-maximum suppression cannot thin.
        with torch.autocast(features.device.type, enabled=False):
            # Equation 3 is affine, so its response to zero and to each unit vector makes it one convolution.
            basis = torch.eye(count + 1, count, device=features.device)[:, :, None, None]
            response = self._classify(*basis.chunk(3, 1))
            return F.conv2d(features, (response[:-1] - response[-1]).transpose(0, 1), response[-1].flatten())

    def predict_by_feat(self, seg_logits: Tensor, batch_img_metas: list[dict]) -> Tensor:
        """A stock segmentor gets the final map alone."""
        return super().predict_by_feat(seg_logits[:, 3:], batch_img_metas)

    def loss_by_feat(
        self, seg_logits: Any, batch_data_samples: SampleList, edge_counts: Sequence[Tensor] = ()
    ) -> dict[str, Tensor]:
        """Losses for each image's logits (4, h, w) and, from `PromptedSAM`, its count of mask edges (H, W)."""
        sides = [sample.gt_sides.data for sample in batch_data_samples]
        logits = _join(
            [
                x if x.shape[1:] == y.shape[1:] else F.interpolate(x[None], y.shape[1:], mode="bilinear")[0]
                for x, y in zip(seg_logits, sides, strict=True)
            ]
        )
        mean, deviation = _join([sample.gt_consensus.data for sample in batch_data_samples])
        draw = mean + (deviation + 0.001) * torch.randn_like(mean)
        count = _join([x[None] for x in edge_counts])[0] if edge_counts else None
        return self.compute_losses(logits, _join(sides), draw, count)

    def compute_losses(self, logits: Tensor, sides: Tensor, draw: Tensor, count: Tensor | None) -> dict[str, Tensor]:
        """Equation 11, for logits (4, ...), side labels (3, ...), and the draw and count (...)."""
        final = self.loss_decode(logits[3], draw >= self.zeta, draw=draw, edge_count=count)
        losses = {self.loss_decode.loss_name: final}
        if self.loss_side:
            parts = zip(self.loss_side, logits[:3], sides, strict=True)
            losses["loss_side"] = sum(loss(side, label) for loss, side, label in parts)
        if self.loss_differ:
            losses["loss_differ"] = self.loss_differ(logits[:3], sides)
        return losses
