"""SAUGE's head: four edge maps from three side features, and their losses."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.models.losses import DiceLoss
from mmseg.registry import MODELS
from mmseg.utils import SampleList
from torch import Tensor, nn

from ...errors import InputError
from ..losses.edge import BalancedBCELoss, GuideLoss
from ..necks.layers import resize

# The logit of the padding in a batch of mixed sizes: sure background, which costs nothing under any loss.
_PADDING_LOGIT = -30


def _stack(maps: Sequence[Tensor], fill: float = 0) -> Tensor:
    """Maps (C, h, w) of any sizes -> (C, B, H, W), filled below and to the right."""
    height, width = (max(x.shape[axis] for x in maps) for axis in (1, 2))
    return torch.stack([F.pad(x, (0, width - x.shape[2], 0, height - x.shape[1]), value=fill) for x in maps], 1)


def _as_list(losses: nn.Module) -> list[Any]:
    return list(losses) if isinstance(losses, nn.ModuleList) else [losses]


def _build(cfg: dict | Sequence[dict]) -> nn.Module:
    return MODELS.build(cfg) if isinstance(cfg, dict) else nn.ModuleList(map(MODELS.build, cfg))


@MODELS.register_module()
class GranularityHead(BaseDecodeHead):
    """Gives the logits (B, 4, H, W) of the coarse, medium, fine and final maps.

    Args:
        channels: Of each of the three side features.
        loss_decode: On the final map: one of ours or of mmseg's, or a list of them.
        loss_side: On each side map, or None. A list has one loss, or one list, for each of coarse, medium and fine.
        loss_differ: On the three side maps together, or None.
        zeta: The final label is where a draw from the annotators' distribution reaches this.
        in_index: Where the coarse, medium and fine features are among the inputs. They may differ in size.
        in_channels: Of those inputs, if not `channels`.
    """

    def __init__(
        self,
        channels: int,
        loss_decode: dict | Sequence[dict],
        loss_side: dict | Sequence[dict | Sequence[dict]] | None = None,
        loss_differ: dict | None = None,
        zeta: float = 0.2,
        threshold: float = 0.5,
        in_index: Sequence[int] = (0, 1, 2),
        in_channels: Sequence[int] | None = None,
    ) -> None:
        side_cfgs = [loss_side] * 3 if isinstance(loss_side, dict) else loss_side or ()
        if len(in_index) != 3 or len(side_cfgs) not in (0, 3):
            raise InputError("in_index, and a list as loss_side, need three entries: for coarse, medium and fine.")
        super().__init__(
            list(in_channels or [channels] * 3),
            channels,
            in_index=list(in_index),
            input_transform="multiple_select",
            num_classes=2,
            out_channels=1,
            threshold=threshold,
            dropout_ratio=0,
            loss_decode=loss_decode,
            init_cfg=None,
        )
        self.fuse_medium, self.fuse_fine, self.fuse_final = (nn.Conv2d(n * channels, channels, 1) for n in (2, 2, 3))
        self.projections = nn.ModuleList(
            nn.Identity() if width == channels else nn.Conv2d(width, channels, 1) for width in self.in_channels
        )
        self.loss_side = nn.ModuleList(map(_build, side_cfgs))
        self.loss_differ = MODELS.build(loss_differ) if loss_differ else None
        self.zeta = zeta

    def _classify(self, coarse: Tensor, medium: Tensor, fine: Tensor) -> Tensor:
        """Equation 3."""
        medium = self.fuse_medium(torch.cat([coarse, medium], 1))
        fine = self.fuse_fine(torch.cat([medium, fine], 1))
        final = self.fuse_final(torch.cat([coarse, medium, fine], 1))
        return torch.cat([self.conv_seg(x) for x in (coarse, medium, fine, final)], 1)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        sides = [project(x) for project, x in zip(self.projections, self._transform_inputs(inputs), strict=True)]
        size = [max(x.shape[axis] for x in sides) for axis in (2, 3)]
        features = torch.cat([resize(x, size) for x in sides], 1).float()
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
        logits = [
            x if x.shape[1:] == y.shape[1:] else F.interpolate(x[None], y.shape[1:], mode="bilinear")[0]
            for x, y in zip(seg_logits, sides, strict=True)
        ]
        mean, deviation = _stack([sample.gt_consensus.data for sample in batch_data_samples])
        padding = None
        if any(x.shape != sides[0].shape for x in sides):
            padding = _stack([torch.zeros_like(x[:1], dtype=torch.bool) for x in sides], True)[0]
        draw = mean + (deviation + 0.001) * torch.randn_like(mean)
        count = _stack([x[None] for x in edge_counts])[0] if edge_counts else None
        return self.compute_losses(_stack(logits, _PADDING_LOGIT), _stack(sides), draw, count, padding)

    def compute_losses(
        self, logits: Tensor, sides: Tensor, draw: Tensor, count: Tensor | None, padding: Tensor | None = None
    ) -> dict[str, Tensor]:
        """Equation 11, for logits (4, B, H, W), side labels (3, B, H, W), and the rest (B, H, W)."""
        losses: dict[str, Any] = {}
        for loss in _as_list(self.loss_decode):
            guides = dict(draw=draw, edge_count=count) if isinstance(loss, GuideLoss) else {}
            value = self._apply_loss(loss, logits[3], draw >= self.zeta, padding, **guides)
            losses[loss.loss_name] = losses.get(loss.loss_name, 0) + value
        if len(self.loss_side):
            losses["loss_side"] = sum(
                self._apply_loss(loss, logits[side], sides[side], padding)
                for side in range(3)
                for loss in _as_list(self.loss_side[side])
            )
        if self.loss_differ is not None:
            losses["loss_differ"] = self.loss_differ(logits[:3], sides)
        return losses

    def _apply_loss(self, loss: Any, logits: Tensor, labels: Tensor, padding: Tensor | None, **guides: Any) -> Tensor:
        """Call a loss as a stock head with one output channel does: on logits (B, 1, H, W) and labels (B, H, W)."""
        logits = logits.unsqueeze(-3)
        if isinstance(loss, BalancedBCELoss):
            # Padding must not count in the share of edges.
            labels = labels if padding is None else labels.byte().masked_fill(padding, self.ignore_index)
            return loss(logits, labels, ignore_index=self.ignore_index, **guides)
        labels = labels.long()
        if not getattr(loss, "use_sigmoid", True):
            logits = torch.cat([-logits, logits], -3) / 2  # The softmax of these is our sigmoid.
        elif isinstance(loss, DiceLoss):
            labels = labels.unsqueeze(-3)  # Given class numbers, it would take the one channel for the background.
        return loss(logits, labels, weight=None, ignore_index=self.ignore_index)
