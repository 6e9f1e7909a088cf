"""The first steps of a pipeline: files to arrays."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...io.labels import read_edge_labels
from ...io.photos import read_image
from ...ops.resampling import resize_bilinear


@TRANSFORMS.register_module()
class LoadImage(BaseTransform):
    """Reads `img_path` into `img`, uint8 BGR (H, W, 3), upright, and sets `img_shape` and `ori_shape`.

    A dataset may add `img_white`, the value of white in a deep file, and `resize_to`, its label's other size.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image = read_image(results["img_path"], results.get("img_white"))
        if size := results.get("resize_to"):
            image = np.ascontiguousarray(resize_bilinear(image, size))
        results["img"] = cv2.cvtColor(image, cv2.COLOR_RGB2BGR, dst=image)
        results["img_shape"] = results["ori_shape"] = image.shape[:2]
        return results


@TRANSFORMS.register_module()
class LoadEdgeLabels(BaseTransform):
    """Reads the label into `gt_edges`: uint8 (N, H, W), one plane an annotator.

    The label is the `annotation` that our datasets give. Another dataset's `edge_paths`, or else its
    `seg_map_path`, are read alone.

    Args:
        cache_megabytes: Decoding labels costs more than augmenting them, so each loader process keeps their edge
            pixels, up to this size.
    """

    def __init__(self, cache_megabytes: float = 128) -> None:
        self._free_bytes = cache_megabytes * 2**20
        self._cache: dict[tuple[str, ...], tuple[tuple[int, ...], np.ndarray, np.ndarray]] = {}

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "seg_map_path" in results:
            results["gt_edges"] = self._read(results)
        return results

    def _read(self, results: dict[str, Any]) -> np.ndarray:
        paths = results.get("edge_paths", [results["seg_map_path"]])
        key = (results.get("img_path", ""), *paths)  # One file may hold the shapes of many images.
        if key in self._cache:
            shape, places, values = self._cache[key]
            planes = np.zeros(shape, np.uint8)
            planes.reshape(-1)[places] = values
            return planes
        planes = results["annotation"].edges() if "annotation" in results else read_edge_labels(paths)
        index_type = np.min_scalar_type(planes.size)
        # Nothing is evicted: under shuffling, no label is likelier than another to come next.
        if (cost := np.count_nonzero(planes) * (index_type.itemsize + 1)) < self._free_bytes:
            places = np.flatnonzero(planes > 0)
            self._cache[key] = planes.shape, places.astype(index_type), planes.reshape(-1)[places]
            self._free_bytes -= cost
        return planes
