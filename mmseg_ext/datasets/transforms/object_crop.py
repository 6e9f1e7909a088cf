"""Training views of things that fill little of their picture."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...ops.resampling import resize_bilinear
from .masks import resize_mask


@TRANSFORMS.register_module()
class RandomObjectCrop(BaseTransform):
    """Cuts `img` and a soft `gt_seg_map` to `size` x `size`, mostly where the object is. Small images are mirrored out.

    Args:
        scale: The crop shows the picture at this scale, times a random factor between 1 / `zoom` and `zoom`.
        object_prob: How often the crop holds a random pixel of the object. Otherwise it lies anywhere.
        empty_prob: How often an image with no object is used. Otherwise the dataset draws another.
    """

    def __init__(
        self, size: int, scale: float = 1, zoom: float = 1.2, object_prob: float = 0.7, empty_prob: float = 1
    ) -> None:
        self.size, self.scale, self.zoom = size, scale, zoom
        self.object_prob, self.empty_prob = object_prob, empty_prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any] | None:
        image, mask = results["img"], results["gt_seg_map"]
        places = np.flatnonzero((mask >= 0.5) & (mask <= 1))
        if not len(places) and np.random.random() >= self.empty_prob:
            return None
        side = round(self.size / self.scale * self.zoom ** np.random.uniform(-1, 1))
        slack = np.maximum(np.array(mask.shape) - side, 0)
        if len(places) and np.random.random() < self.object_prob:
            corner = np.unravel_index(np.random.choice(places), mask.shape) - np.random.randint(side, size=2)
        else:
            # Drawn past the borders and moved back in, or the borders' pixels would hardly ever be seen.
            corner = np.random.randint(-(side // 4), slack + side // 4 + 1)
        top, left = np.clip(corner, 0, slack)

        def cut(array: np.ndarray) -> np.ndarray:
            part = array[top : top + side, left : left + side]
            return cv2.copyMakeBorder(part, 0, side - part.shape[0], 0, side - part.shape[1], cv2.BORDER_REFLECT)

        shape = (self.size, self.size)
        results.update(img=resize_bilinear(cut(image), shape), gt_seg_map=resize_mask(cut(mask), shape))
        return {**results, "img_shape": shape}


@TRANSFORMS.register_module()
class PreferSmallObjects(BaseTransform):
    """Passes over images whose object fills more than `share` of them, in proportion. The dataset draws another."""

    def __init__(self, share: float) -> None:
        self.share = share

    def transform(self, results: dict[str, Any]) -> dict[str, Any] | None:
        mask = results["gt_seg_map"]
        return results if np.random.random() * np.mean(mask * (mask <= 1)) <= self.share else None


@TRANSFORMS.register_module()
class RandomQuarterTurn(BaseTransform):
    """Turns `img` and its labels by 0, 90, 180 or 270 degrees."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        turns = np.random.randint(4)
        for key in ("img", *results.get("seg_fields", [])):
            results[key] = np.ascontiguousarray(np.rot90(results[key], turns))
        return {**results, "img_shape": results["img"].shape[:2]}


@TRANSFORMS.register_module()
class RandomExposure(BaseTransform):
    """Multiplies `img` by up to 1 ± `gain` and adds up to ± `offset` grey levels. Hues, which may matter, stay."""

    def __init__(self, gain: float = 0.2, offset: float = 15) -> None:
        self.gain, self.offset = gain, offset

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        gain, offset = np.random.uniform(-1, 1, 2) * (self.gain, self.offset)
        levels = np.rint(np.arange(256) * (1 + gain) + offset).clip(0, 255).astype(np.uint8)
        return {**results, "img": cv2.LUT(results["img"], levels)}
