"""Soft masks, and the square input that BED-SAM2 takes."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...errors import InputError
from ...io.labels import read_mask
from ...ops.resampling import resize_bilinear


@TRANSFORMS.register_module()
class LoadMask(BaseTransform):
    """Reads `seg_map_path`, if there is one, into `gt_seg_map`: float32 (H, W), soft, in [0, 1]."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if results.get("seg_map_path"):
            results["gt_seg_map"] = np.divide(read_mask(results["seg_map_path"]), 255, dtype=np.float32)
            results["seg_fields"] = [*results.get("seg_fields", []), "gt_seg_map"]
        return results


@TRANSFORMS.register_module()
class Squash(BaseTransform):
    """Resizes `img`, and a soft mask if one is loaded, to `size` x `size`, bilinearly with antialiasing."""

    def __init__(self, size: int) -> None:
        self.size = size

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image, shape = results["img"], (self.size, self.size)
        # An array has no file from which monocular depth could be estimated at full size.
        results.setdefault("ori_img", image)
        results["img"], results["img_shape"] = resize_bilinear(image, shape), shape
        across, down = results.get("scale_factor", (1, 1))
        results["scale_factor"] = (across * self.size / image.shape[1], down * self.size / image.shape[0])
        if (mask := results.get("gt_seg_map")) is not None:
            if mask.dtype.kind != "f":
                raise InputError("Squash would blend class numbers: load masks with LoadMask, or use Resize.")
            results["gt_seg_map"] = resize_bilinear(mask, shape).clip(0, 1)
        return results
