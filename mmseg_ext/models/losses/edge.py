"""Losses on edge maps. SAUGE's three are sums over all the pixels of a batch."""

from itertools import combinations
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class BalancedBCELoss(nn.Module):
    """Equation 6: edges weigh the share of non-edges, and non-edges the share of edges.

    Args:
        background_weight: The false-positive weight, a further factor on non-edges.
    """

    loss_name = "loss_bce"

    def __init__(self, loss_weight: float = 1, background_weight: float = 1.1) -> None:
        super().__init__()
        self.loss_weight, self.background_weight = loss_weight, background_weight

    def forward(
        self, logits: Tensor, labels: Tensor, weight: Tensor | None = None, ignore_index: int = 255, **_: Any
    ) -> Tensor:
        """Logits and labels of one shape, apart from a single channel."""
        edge, counted = labels == 1, labels != ignore_index if labels.dtype != torch.bool else None
        share = edge.sum() / (edge.numel() if counted is None else counted.sum().clamp_min(1))
        balance = torch.where(edge, 1 - share, self.background_weight * share)
        for factor in (weight, counted):
            balance = balance if factor is None else balance * factor
        logits = logits.float().reshape(edge.shape)
        return self.loss_weight * F.binary_cross_entropy_with_logits(logits, edge.float(), balance, reduction="sum")


@MODELS.register_module()
class GuideLoss(BalancedBCELoss):
    """Equation 10: doubtful labels weigh more, and unlabelled outlines of SAM's masks less."""

    loss_name = "loss_guide"

    def forward(  # type: ignore[override]
        self, logits: Tensor, labels: Tensor, draw: Tensor, edge_count: Tensor | None = None, ignore_index: int = 255
    ) -> Tensor:
        """`draw` is the final label before its threshold. Backbones without masks give no `edge_count`."""
        exponent = draw.clamp(0, 1).cos()
        if edge_count is not None:
            count = edge_count.float()
            typical = count.sum().clamp_min(1) / count.count_nonzero().clamp_min(1)
            exponent = exponent - count / typical * (labels == 0)
        return super().forward(logits, labels, exponent.exp(), ignore_index)


@MODELS.register_module()
class DifferLoss(nn.Module):
    """Equations 8 and 9: rewards side maps for differing where their labels do."""

    loss_name = "loss_differ"

    def __init__(self, loss_weight: float = 1) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Both (3, ...)."""
        pairs = combinations(zip(logits.float().sigmoid(), labels, strict=True), 2)
        gaps = [((p - q).abs() * (p_label != q_label)).sum() for (p, p_label), (q, q_label) in pairs]
        return -self.loss_weight * torch.stack(gaps).sum()


@MODELS.register_module()
class TemperedBCELoss(nn.Module):
    """The mean cross-entropy with soft labels, at a fixed weight of edges, so that brightness means one thing.

    Args:
        edge_weight: A pixel is mid-grey where the odds of a label are one to this.
        temperature: The logits are divided by it. Above 1, strong edges come out whiter and haze blacker.
    """

    loss_name = "loss_bce"

    def __init__(self, edge_weight: float, temperature: float = 1, loss_weight: float = 1) -> None:
        super().__init__()
        self.edge_weight, self.temperature, self.loss_weight = edge_weight, temperature, loss_weight

    def forward(self, logits: Tensor, labels: Tensor, **_: Any) -> Tensor:
        """Logits (B, 1, H, W), and labels (B, H, W) from 0 to 1."""
        logits = logits[:, 0].float() / self.temperature
        weight = logits.new_full((), self.edge_weight)
        return self.loss_weight * F.binary_cross_entropy_with_logits(logits, labels.float(), pos_weight=weight)
