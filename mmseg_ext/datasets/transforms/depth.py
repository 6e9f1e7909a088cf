"""The fourth input channel."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...errors import InputError
from ...io.depth import DEFAULT_MODEL, read_depth, to_depth
from ...ops.resampling import resize_bilinear
from ...ops.structure_maps import KINDS, structure_map
from ..monocular import MonocularDepth

SOURCES = ("sensor", "monocular", None)


@TRANSFORMS.register_module()
class AddDepthChannel(BaseTransform):
    """Append a map made from depth to `img`, giving uint8 (H, W, 4), and name it in `depth_channel`.

    Put it after resizing and changes of colour, and before flips, crops, turns and padding.

    Args:
        source: "sensor" reads the file `depth_path` or the array `depth`, "monocular" estimates depth,
            and None leaves the image RGB.
        kind: One of `ops.structure_maps.KINDS`.
        model: The monocular depth model's name on the Hugging Face hub, or its folder. Samples record it as
            `depth_model`.
        device: Where that model runs; by default on a GPU if there is one.
    """

    def __init__(
        self,
        source: str | None = "monocular",
        kind: str = "cumulative",
        model: str = DEFAULT_MODEL,
        device: str | None = None,
    ) -> None:
        if source not in SOURCES:
            raise InputError(f"Unknown depth source {source!r}: choose one of {SOURCES}.")
        if source and kind not in KINDS:
            raise InputError(f"Unknown kind of depth channel {kind!r}: choose one of {tuple(KINDS)}.")
        self.source = source
        self.kind = kind
        self.monocular = MonocularDepth(model, device)

    def transform(self, results: dict) -> dict:
        if self.source is None:
            return results
        _check_only_resized(results)
        depth = _sensor_depth(results) if self.source == "sensor" else self._estimated_depth(results)
        channel = resize_bilinear(structure_map(depth, self.kind), results["img"].shape[:2])
        results["img"] = cv2.merge([results["img"], channel])
        results["depth_channel"] = f"{self.source}/{self.kind}"
        if self.source == "monocular":
            results["depth_model"] = self.monocular.model
        return results

    def _estimated_depth(self, results: dict) -> np.ndarray:
        if results.get("img_path"):
            return self.monocular.of_file(results["img_path"], results.get("img_white"))
        return self.monocular.of_pixels(results.get("ori_img", results["img"])[..., ::-1])


def _check_only_resized(results: dict) -> None:
    """Depth belongs to the whole, unmoved image, and would not line up after a flip, a crop or padding."""
    resized = np.multiply(results["ori_shape"], results.get("scale_factor", (1, 1))[::-1])
    if "flip" in results or np.abs(resized - results["img"].shape[:2]).max() > 1:
        raise InputError("AddDepthChannel follows a flip, a crop or padding: move it before them in the pipeline.")


def _sensor_depth(results: dict) -> np.ndarray:
    path = results.get("depth_path")
    if not path and results.get("depth") is None:
        image = results.get("img_path") or "The image"
        raise InputError(f"{image} has no depth file, and this model reads sensor depth: supply one.")
    depth = read_depth(path) if path else to_depth(results["depth"])
    (height, width), (depth_height, depth_width) = results["ori_shape"], depth.shape
    if (height - width) * (depth_height - depth_width) < 0:
        raise InputError(
            f"{path or 'The depth map'} is {depth_width} x {depth_height}, but its image is "
            f"{width} x {height}: turn it to match."
        )
    return depth
