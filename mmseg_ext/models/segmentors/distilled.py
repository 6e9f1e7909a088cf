"""Edge models that learn from a teacher's maps: a larger model's, or their own from before fine-tuning."""

from typing import Any

import torch
import torch.nn.functional as F
from mmengine.config import Config
from mmseg.registry import MODELS
from mmseg.utils import SampleList
from torch import Tensor

from ...io.checkpoints import read_checkpoint
from ..inference import fused_copy
from .edge import EdgeDetector, Images, same_size_batches


@MODELS.register_module()
class DistilledEdgeDetector(EdgeDetector):
    """Learns all four of a teacher's maps, computed on each training view. Its checkpoints are an `EdgeDetector`'s.

    Args:
        teacher: The `config` file and `checkpoint` of an `EdgeDetector`, loaded at the first training step.
    """

    predicts_as = "EdgeDetector"

    def __init__(self, teacher: dict, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.teacher_cfg = teacher
        self._teacher: list[EdgeDetector] = []  # In a list, so that it is neither trained nor saved.

    def _load_teacher(self) -> EdgeDetector:
        teacher = MODELS.build(Config.fromfile(self.teacher_cfg["config"]).model)
        teacher.load_state_dict(read_checkpoint(self.teacher_cfg["checkpoint"])["state_dict"])
        teacher.test_cfg.precision = self.training_precision
        return teacher.to(self.device).eval().fused()

    def loss(self, inputs: Images, data_samples: SampleList) -> dict[str, Tensor]:
        if not self._teacher:
            self._teacher.append(self._load_teacher())
        losses = []
        for images in same_size_batches(inputs):
            with torch.no_grad():
                targets = self._teacher[0].probabilities(images)
            # Scores depend on the ridges, which are a small share of the pixels.
            weights = 1 + 4 * targets[:, 2:3]
            losses.append(F.binary_cross_entropy_with_logits(self._forward(images), targets, weights))
        return {"loss_distil": torch.stack(losses).mean()}


@MODELS.register_module()
class SelfDistilledEdgeDetector(EdgeDetector):
    """Fine-tunes without losing the range of granularities. Its checkpoints are an `EdgeDetector`'s.

    One annotator's labels teach only the final map. The side maps of such an image learn those of the model as it was
    at the first step, or at the step of resuming. Images with sparse and dense labels teach all four maps.

    Args:
        distil_weight: Of the cross-entropy with the earlier side maps, summed over pixels as SAUGE's losses are.
    """

    predicts_as = "EdgeDetector"

    def __init__(self, distil_weight: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.distil_weight = distil_weight
        self._teacher: list[EdgeDetector] = []  # In a list, so that it is neither trained nor saved.

    def _decode_losses(
        self, inputs: Images, logits: list[Tensor], data_samples: SampleList, counts: list[Tensor]
    ) -> dict[str, Tensor]:
        if not self._teacher:
            with torch.autocast(self.device.type, enabled=False):
                self._teacher.append(fused_copy(self, torch.float32))
        with torch.no_grad():
            targets = [one for images in same_size_batches(inputs) for one in self._teacher[0].probabilities(images)]
        labelled, distilled = [], []
        for own, target, sample in zip(logits, targets, data_samples, strict=True):
            sides, one_annotator = own[:3], (sample.gt_sides.data[0] == sample.gt_sides.data[2]).all()
            labelled.append(torch.cat([torch.where(one_annotator, sides.detach(), sides), own[3:]]))
            distilled.append(one_annotator * F.binary_cross_entropy_with_logits(sides, target[:3], reduction="sum"))
        losses = super()._decode_losses(inputs, labelled, data_samples, counts)
        return {**losses, "loss_distil": self.distil_weight * torch.stack(distilled).sum()}
