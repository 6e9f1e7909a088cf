"""The last step of a pipeline: arrays to a tensor and a SegDataSample."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmengine.structures import PixelData
from mmseg.registry import TRANSFORMS
from mmseg.structures import SegDataSample

META_KEYS = (
    *("img_path", "seg_map_path", "ori_shape", "img_shape", "pad_shape", "scale_factor"),
    *("flip", "flip_direction", "reduce_zero_label", "dataset_name", "depth_channel", "depth_model", "img_white"),
)


@TRANSFORMS.register_module()
class PackInputs(BaseTransform):
    """`PackSegInputs` for soft masks and edge labels.

    `img` becomes `inputs` (C, H, W). `gt_seg_map` (H, W) becomes `gt_sem_seg` (1, H, W): float32 if it is a
    float map, in [0, 1], and otherwise int64 class numbers as in stock mmseg. `gt_edges`, `gt_sides` and
    `gt_consensus`, each (N, H, W), keep their names and types.
    """

    def __init__(self, meta_keys: Sequence[str] = META_KEYS) -> None:
        self.meta_keys = meta_keys

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        sample = SegDataSample(metainfo={key: results[key] for key in self.meta_keys if key in results})
        if (mask := results.get("gt_seg_map")) is not None:
            dtype = np.float32 if mask.dtype.kind == "f" else np.int64
            sample.gt_sem_seg = PixelData(data=_tensor(mask[None].astype(dtype, copy=False)))
        for key in ("gt_edges", "gt_sides", "gt_consensus"):
            if key in results:
                sample.set_field(PixelData(data=_tensor(results[key])), key)
        return dict(inputs=_tensor(np.atleast_3d(results["img"]).transpose(2, 0, 1)), data_samples=sample)


def _tensor(array: np.ndarray) -> torch.Tensor:
    # Always a copy: a flipped axis of length 1 counts as contiguous, but torch refuses its negative stride.
    return torch.from_numpy(array.copy(order="C"))
