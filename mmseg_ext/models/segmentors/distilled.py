"""Teaching a small edge model with a larger one's maps of unlabelled photos."""

from typing import Any

import torch
import torch.nn.functional as F
from mmengine.config import Config
from mmseg.registry import MODELS
from mmseg.utils import SampleList
from torch import Tensor

from ...io.checkpoints import read_checkpoint
from .edge import EdgeDetector, Images, same_size_batches


@MODELS.register_module()
class DistilledEdgeDetector(EdgeDetector):
    """Learns all four of a teacher's maps, computed on each training view. Its checkpoints are an `EdgeDetector`'s.

    Args:
        teacher: The `config` file and `checkpoint` of an `EdgeDetector`, loaded at the first training step.
    """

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
