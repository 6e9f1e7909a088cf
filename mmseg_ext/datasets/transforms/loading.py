"""The first steps of a pipeline: files to arrays."""

from typing import Any

import cv2
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...io.images import read_image


@TRANSFORMS.register_module()
class LoadImage(BaseTransform):
    """Reads `img_path` into `img`, uint8 BGR (H, W, 3), upright, and sets `img_shape` and `ori_shape`."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image = read_image(results["img_path"])
        results["img"] = cv2.cvtColor(image, cv2.COLOR_RGB2BGR, dst=image)
        results["img_shape"] = results["ori_shape"] = image.shape[:2]
        return results
