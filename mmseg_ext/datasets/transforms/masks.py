"""Soft masks, and the square input that BED-SAM2 takes."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...errors import InputError
from ...io.labels import lone_mask
from ...io.masks import VOID
from ...ops.resampling import resize_bilinear


def resize_mask(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize a soft mask to (H, W). Void is not blended in: a pixel that is mostly void stays void."""
    if mask.max() <= 1:
        return resize_bilinear(mask, size).clip(0, 1)
    known = mask != VOID
    covered, share = (resize_bilinear(plane.astype(np.float32), size) for plane in (mask * known, known))
    return np.where(share < 0.5, np.float32(VOID), (covered / np.maximum(share, 0.5)).clip(0, 1))


@TRANSFORMS.register_module()
class LoadMask(BaseTransform):
    """Reads the label, if there is one, into `gt_seg_map`: float32 (H, W), soft, in [0, 1], and 255 on void.

    The label is the `annotation` that our datasets give. Another dataset's `seg_map_path` is read alone.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if results.get("seg_map_path"):
            values, void = (results.get("annotation") or lone_mask(results["seg_map_path"])).mask()
            results["gt_seg_map"] = np.divide(values, 255, dtype=np.float32)
            if void is not None:
                results["gt_seg_map"][void] = VOID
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
            results["gt_seg_map"] = resize_mask(mask, shape)
        return results
