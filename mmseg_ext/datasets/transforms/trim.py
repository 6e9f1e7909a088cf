from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS


@TRANSFORMS.register_module()
class RandomTrim(BaseTransform):
    """Cuts up to the share `most` off each side of `img` and its labels, which keeps the salient object in view."""

    def __init__(self, most: float) -> None:
        self.most = most

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        sides = np.array(results["img"].shape[:2])
        (top, left), (bottom, right) = (np.random.uniform(0, self.most, (2, 2)) * sides).astype(int)
        for key in ("img", *results.get("seg_fields", [])):
            results[key] = np.ascontiguousarray(results[key][top : sides[0] - bottom, left : sides[1] - right])
        results["img_shape"] = results["img"].shape[:2]
        return results
