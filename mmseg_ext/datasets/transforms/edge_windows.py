"""Training samples for an edge refiner: a whole photo for the backbone, and a labelled window of it."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from mmseg.registry import TRANSFORMS
from PIL import Image

from ...errors import InputError
from ...ops.edge_warp import warp_edges
from .edges import RandomEdgeView, warp_image

LEVELS = ("coarse", "medium", "fine")


@TRANSFORMS.register_module()
class RandomEdgeWindow(RandomEdgeView):
    """Shrinks `img` as prediction does, the same every time, and cuts a random view of it as `window`.

    `gt_edges` becomes float32 (len(levels), H, W) in the window. The sparsest annotator is the coarse label, the mean
    the medium one, and the densest the fine one. A mask in `gt_seg_map` gives its outline for every level.
    `window_placement` (2, 3) takes the window's coordinates, -1 to 1, to shares of the photo's width and height, and
    `window_zoom` is the window's scale over that of `img`. Name these, and `levels`, in `PackInputs`' `meta_keys`.

    Args:
        levels: Those of "coarse", "medium" and "fine" that this set's labels teach.
        resolution: The model's `test_cfg.resolution`.
        label_offset: (x, y) in pixels, from where this set's labels lie on average to the true edges.
        contrast_range: The window's contrast is scaled by a factor from this range, and its colours are swapped.
        kwargs: See `RandomEdgeView`.
    """

    def __init__(
        self,
        levels: Sequence[str],
        resolution: int = 512,
        label_offset: Sequence[float] = (0, 0),
        contrast_range: tuple[float, float] = (0.7, 1.4),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not levels or not set(levels) <= set(LEVELS):
            raise InputError(f"levels={levels!r} is unknown: give a list of some of {', '.join(LEVELS)}.")
        self.levels, self.resolution = tuple(levels), resolution
        self.label_offset, self.contrast_range = label_offset, contrast_range

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image = results["img"]
        sides = np.array(image.shape[1::-1])
        matrix, size = self._draw_view(*image.shape[:2])
        window = warp_image(image, matrix, size)[..., np.random.permutation(3)]
        contrast = np.random.uniform(*self.contrast_range)
        window = cv2.addWeighted(window, contrast, window, 0, (1 - contrast) * window.mean())

        inverse, half = cv2.invertAffineTransform(matrix), np.array(size[::-1]) / 2
        placement = np.column_stack([inverse[:, :2] * half, inverse @ (*half - 0.5, 1) + 0.5]) / sides[:, None]
        scale = min(1, self.resolution / math.sqrt(sides.prod()))
        shrunk = Image.fromarray(image).resize(np.rint(sides * scale).astype(int).tolist(), Image.Resampling.BILINEAR)
        results.update(img=np.asarray(shrunk), img_shape=shrunk.size[::-1], levels=self.levels)
        results.update(window=window, window_placement=placement, window_zoom=math.hypot(*matrix[0, :2]) / scale)
        results["gt_edges"] = self._labels(results, matrix, size)
        return results

    def _labels(self, results: dict[str, Any], matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        if (mask := results.pop("gt_seg_map", None)) is not None:
            labels = dict.fromkeys(LEVELS, np.hypot(*np.gradient(warp_image(mask, matrix, size))))
        else:
            planes = results["gt_edges"]
            ranked = warp_edges(planes, matrix, size)[np.count_nonzero(planes, axis=(1, 2)).argsort()] / np.float32(255)
            labels = dict(coarse=ranked[0], medium=ranked.mean(0), fine=ranked[-1])
        shift = np.column_stack([np.eye(2), matrix[:, :2] @ self.label_offset])
        return np.stack([warp_image(labels[level], shift, size) for level in self.levels])
