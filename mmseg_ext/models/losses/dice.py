import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class BCEDiceLoss(nn.Module):
    """BCE minus the logarithm of one soft Dice over the whole batch.

    A Dice for each image, as in mmseg's `DiceLoss`, is near zero for a crop with no object whatever the model does.
    Without the logarithm, the gradient shrinks with the object's share of the pixels, and small things stay dark.
    """

    def __init__(self, loss_weight: float = 1, loss_name: str = "loss_bce_dice") -> None:
        super().__init__()
        self.loss_weight, self.loss_name = loss_weight, loss_name

    def forward(self, logits: Tensor, labels: Tensor, weight: Tensor | None = None, ignore_index: int = 255) -> Tensor:
        """Logits (B, 1, H, W); labels (B, H, W) in [0, 1]."""
        logits, counted = logits.squeeze(1).float(), labels != ignore_index
        masks, weights = labels.float() * counted, counted.float() * (1 if weight is None else weight)
        entropy = F.binary_cross_entropy_with_logits(logits, masks, weights, reduction="sum")
        probabilities = torch.sigmoid(logits)
        dice = (2 * (probabilities * masks * weights).sum() + 1) / (((probabilities + masks) * weights).sum() + 1)
        return self.loss_weight * (entropy / weights.sum().clamp_min(1) - dice.log())
