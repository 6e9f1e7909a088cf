import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

WINDOW = 31


def _local_mean(masks: Tensor) -> Tensor:
    """The zero-padded mean over WINDOW x WINDOW, from running sums along each axis."""
    reach = WINDOW // 2
    sums = F.pad(masks, (reach + 1, reach, reach + 1, reach)).cumsum(-1)
    sums = (sums[..., WINDOW:] - sums[..., :-WINDOW]).cumsum(-2)
    return (sums[..., WINDOW:, :] - sums[..., :-WINDOW, :]) / WINDOW**2


@MODELS.register_module()
class StructureLoss(nn.Module):
    """F3Net's loss: BCE plus IoU, both weighted towards the mask's outline."""

    def __init__(self, loss_weight: float = 1, loss_name: str = "loss_structure") -> None:
        super().__init__()
        self.loss_weight, self.loss_name = loss_weight, loss_name

    def forward(self, logits: Tensor, labels: Tensor, weight: Tensor | None = None, ignore_index: int = 255) -> Tensor:
        """Logits (B, 1, H, W), or (B, 2, H, W) for background and object; labels (B, H, W) in [0, 1]."""
        if logits.shape[1] > 2:
            raise ValueError("StructureLoss is for one object class. Use CrossEntropyLoss for more.")
        logits = logits[:, 0].float() if logits.shape[1] == 1 else logits[:, 1].float() - logits[:, 0].float()
        counted = labels != ignore_index
        masks = labels.float() * counted
        # An ignored pixel says nothing about an outline, so it stands in with the centre's own value.
        contrast = _local_mean(masks) - masks * (1 - _local_mean((~counted).float()))
        weights = (1 + 5 * contrast.abs()) * counted * (1 if weight is None else weight)

        def total(values: Tensor) -> Tensor:
            return (values * weights).sum((1, 2))

        entropy = F.binary_cross_entropy_with_logits(logits, masks, reduction="none")
        entropy = total(entropy) / weights.sum((1, 2)).clamp_min(1)
        probabilities = torch.sigmoid(logits)
        overlap = total(probabilities * masks)
        union = total(probabilities + masks) - overlap
        return self.loss_weight * (entropy + 1 - (overlap + 1) / (union + 1)).mean()
