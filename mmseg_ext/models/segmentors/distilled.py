"""Edge models that learn from a teacher's maps: a larger model's, or their own from before fine-tuning."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.config import Config
from mmseg.registry import MODELS
from mmseg.utils import SampleList
from torch import Tensor

from ...io.cache import TensorCache, digest
from ...io.checkpoints import read_checkpoint
from ..inference import fused_copy
from .edge import EdgeDetector, Images, same_size_batches

_ZOOMS = (0.85, 1.2)


def _random_crop(image: Tensor, maps: Tensor, size: Sequence[int]) -> tuple[Tensor, Tensor]:
    """An image (1, 3, H, W) and its maps (1, 4, H, W), cut alike, scaled, maybe mirrored, and with other colours."""
    sides = image.shape[2:]
    zoom = max(np.random.uniform(*_ZOOMS), *np.divide(size, sides))
    height, width = (min(side, round(length / zoom)) for length, side in zip(size, sides, strict=True))
    top, left = np.random.randint(sides[0] - height + 1), np.random.randint(sides[1] - width + 1)
    both = F.interpolate(
        torch.cat([image, maps], 1)[..., top : top + height, left : left + width], size, mode="bicubic"
    )
    image, maps = (both.flip(3) if np.random.rand() < 0.5 else both).split([3, 4], 1)
    gains = np.random.uniform(0.75, 1.25) * np.random.uniform(0.9, 1.1, (3, 1, 1))
    return image * image.new_tensor(gains) + np.random.uniform(-0.3, 0.3), maps.clamp(0, 1)


@MODELS.register_module()
class DistilledEdgeDetector(EdgeDetector):
    """Learns all four of a teacher's maps, computed on each training view. Its checkpoints are an `EdgeDetector`'s.

    A student without a refiner learns the maps from before the teacher's.

    Args:
        teacher: The `config` file and `checkpoint` of an `EdgeDetector`, loaded at the first training step.
        student_crop: (H, W). The student gets a random crop of what the teacher saw, so that views may repeat.
        cache_gb: Keep the teacher's maps on disk, up to this size.
    """

    predicts_as = "EdgeDetector"

    def __init__(
        self, teacher: dict, student_crop: Sequence[int] | None = None, cache_gb: float = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.teacher_cfg, self.student_crop, self.cache = teacher, student_crop, TensorCache(cache_gb * 1e9)

    @cached_property
    def _teacher(self) -> tuple[EdgeDetector, str]:
        """With a name for it. In a tuple, it is neither trained nor saved."""
        teacher = MODELS.build(Config.fromfile(self.teacher_cfg["config"]).model)
        teacher.load_state_dict(read_checkpoint(self.teacher_cfg["checkpoint"])["state_dict"])
        teacher.refines &= self.refines
        teacher.test_cfg.precision = self.training_precision
        name = digest(teacher.state_dict().values(), f"{teacher.backbone_scale} {self.training_precision}")
        return teacher.to(self.device).eval().fused(), name

    @torch.no_grad()
    def _targets(self, images: Tensor) -> Tensor:
        teacher, name = self._teacher
        if not self.cache.max_bytes:
            return teacher.probabilities(images)
        entry = self.cache.fetch(digest([images], name), lambda: dict(maps=teacher.probabilities(images).half()))
        return entry["maps"].to(images)

    def loss(self, inputs: Images, data_samples: SampleList) -> dict[str, Tensor]:
        if self.student_crop:
            crops = [_random_crop(x[None], self._targets(x[None]), self.student_crop) for x in inputs]
            batches = [tuple(map(torch.cat, zip(*crops, strict=True)))]
        else:
            batches = [(images, self._targets(images)) for images in same_size_batches(inputs)]
        # Scores depend on the ridges, which are a small share of the pixels.
        losses = [F.binary_cross_entropy_with_logits(self._forward(x), y, 1 + 4 * y[:, 2:3]) for x, y in batches]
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
