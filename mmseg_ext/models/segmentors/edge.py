"""The segmentor for SAUGE, on SAM or on any feature pyramid."""

from typing import Any

import torch
import torch.nn.functional as F
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from mmseg.utils import OptSampleList, SampleList, add_prefix
from torch import Tensor

from .base import FusingSegmentor
from .tiles import predict_in_tiles

Images = Tensor | list[Tensor]
_FLIPPED_AXES = {"horizontal": (2,), "vertical": (1,), "diagonal": (1, 2)}


def same_size_batches(inputs: Images) -> list[Tensor]:
    """Images of different sizes go through one by one, so that no padding reaches the backbone or the losses."""
    return [inputs] if isinstance(inputs, Tensor) else [image[None] for image in inputs]


def _resize(maps: Tensor, size: Any) -> Tensor:
    if tuple(maps.shape[2:]) == tuple(size):
        return maps
    shrinking = size[0] < maps.shape[2] or size[1] < maps.shape[3]
    return F.interpolate(maps, tuple(size), mode="bilinear", antialias=shrinking)


@MODELS.register_module()
class EdgeDetector(FusingSegmentor):
    """Predicts `seg_logits` (1, H, W), the final map, and `pred_sides` (3, H, W), both as probabilities.

    Args:
        backbone_scale: The backbone sees the image enlarged by this, to the nearest multiples of 32. None
            leaves resizing to the backbone.
        test_cfg: In mode "whole", an image of more than `resolution` squared pixels is shrunk to that many.
            Mode "slide" takes `crop_size`, `stride` and `feather`, and keeps the image's own scale.
    """

    def __init__(self, backbone_scale: float | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.backbone_scale = backbone_scale
        self.test_cfg.setdefault("resolution", 1024)

    def _run(self, images: Tensor) -> tuple[Tensor, Tensor | None]:
        """Logits (B, 4, H, W), and SAM's count of mask edges where the backbone gives one."""
        enlarged = images
        if self.backbone_scale:
            size = [32 * max(1, round(side * self.backbone_scale / 32)) for side in images.shape[2:]]
            enlarged = _resize(images, size)
        features = self.backbone(enlarged)
        return self.decode_head(self.neck(features, images)), getattr(features, "edge_count", None)

    def _forward(self, inputs: Tensor, data_samples: OptSampleList = None) -> Tensor:
        return self._run(inputs)[0]

    def loss(self, inputs: Images, data_samples: SampleList) -> dict[str, Tensor]:
        outputs = [self._run(images) for images in same_size_batches(inputs)]
        logits = [one for batch, _ in outputs for one in batch]
        counts = [one for _, batch in outputs if batch is not None for one in batch]
        return add_prefix(self.decode_head.loss_by_feat(logits, data_samples, counts), "decode")

    def probabilities(self, images: Tensor) -> Tensor:
        """(B, 3, H, W) -> (B, 4, H, W): coarse, medium, fine and final."""
        return self._forward(images).sigmoid().contiguous()

    def predict(self, inputs: Images, data_samples: OptSampleList = None) -> SampleList:
        samples = data_samples or [SegDataSample() for _ in inputs]
        sizes = [tuple(sample.get("ori_shape", x.shape[1:])) for sample, x in zip(samples, inputs, strict=True)]
        if isinstance(inputs, Tensor) and len(set(sizes)) == 1:
            maps = list(self._infer(inputs, sizes[0]))
        else:
            maps = [self._infer(image[None], size)[0] for image, size in zip(inputs, sizes, strict=True)]
        for sample, one in zip(samples, maps, strict=True):
            if sample.get("flip"):
                one = one.flip(_FLIPPED_AXES[sample.flip_direction])
            sample.pred_sides = PixelData(data=one[:3])
            sample.seg_logits = PixelData(data=one[3:])
            sample.pred_sem_seg = PixelData(data=(one[3:] > self.decode_head.threshold).to(torch.uint8))
        return samples

    def working_scale(self, size: tuple[int, ...]) -> float:
        """What an image of this height and width is shrunk by for prediction."""
        return 1 if self.test_cfg.mode == "slide" else min(1, self.test_cfg.resolution / (size[0] * size[1]) ** 0.5)

    def _infer(self, images: Tensor, original_size: tuple[int, ...]) -> Tensor:
        cfg = self.test_cfg
        if cfg.mode == "slide":
            maps = predict_in_tiles(self.probabilities, images, cfg.crop_size, cfg.stride, cfg.get("feather", False))
        else:
            # From the original size, so that the scales of test-time augmentation stay apart.
            scale = self.working_scale(original_size)
            maps = self.probabilities(_resize(images, [max(1, round(side * scale)) for side in images.shape[2:]]))
        return _resize(maps, original_size)
