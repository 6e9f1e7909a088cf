"""Augmentation of images with edge labels, and the training targets made from several annotators."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ...errors import InputError
from ...ops.edge_warp import warp_edges

_FLIPS = ((1, 1), (-1, 1), (1, -1), (-1, -1))  # signs of x and y


@TRANSFORMS.register_module()
class RandomEdgeView(BaseTransform):
    """Turns, flips, scales and crops `img` and `gt_edges` in one warp, never leaving padding or empty corners.

    Quarter turns at the image's own scale copy pixels exactly, so features cached for a view are found again.

    Args:
        angles: Choose among this many evenly spaced angles, or "any".
        flips: 1 for none, 2 to add the mirror image, 4 to add the vertical flips of both.
        scale_range: Scale by a factor drawn log-uniformly from (lowest, highest).
        crop_size: (H, W) of a random crop. The scale is raised where the crop would not fit. Without it, the
            view is the largest upright rectangle inside the turned image.
        max_side: Treat a larger image as if it had been shrunk to this longest side.
    """

    def __init__(
        self,
        angles: int | str = 1,
        flips: int = 2,
        scale_range: Sequence[float] | None = None,
        crop_size: Sequence[int] | None = None,
        max_side: int | None = None,
    ) -> None:
        if not (angles == "any" or (isinstance(angles, int) and angles >= 1)):
            raise InputError(f"angles={angles!r} is unknown: give a count, such as 1, 4 or 25, or 'any'.")
        if flips not in (1, 2, 4):
            raise InputError(f"flips={flips!r} is unknown: use 1, 2 or 4.")
        for name, pair in dict(scale_range=scale_range, crop_size=crop_size).items():
            if pair is not None and (np.shape(pair) != (2,) or min(pair) <= 0):
                raise InputError(f"{name}={pair!r} is not two positive numbers: give a pair, or None.")
        self.angles, self.flips, self.max_side = angles, flips, max_side
        self.scale_range, self.crop_size = scale_range, crop_size

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        matrix, size = self._draw_view(*results["img"].shape[:2])
        results["img"] = warp_image(results["img"], matrix, size)
        results["img_shape"] = size
        if (edges := results.get("gt_edges")) is not None:
            results["gt_edges"] = (
                np.stack([warp_image(plane, matrix, size) for plane in edges])
                if _copies_pixels(matrix)
                else warp_edges(edges, matrix, size)
            )
        return results

    def _draw_view(self, height: int, width: int) -> tuple[np.ndarray, tuple[int, int]]:
        """The 2 x 3 matrix from the image's pixel centres (x, y) to the view's, and the view's (H, W)."""
        turns = np.random.rand() if isinstance(self.angles, str) else np.random.randint(self.angles) / self.angles
        cos, sin = round(math.cos(math.tau * turns), 12), round(math.sin(math.tau * turns), 12)
        turn = np.array([[cos, sin], [-sin, cos]]) * _FLIPS[np.random.randint(self.flips)]
        scale = min(1, (self.max_side or math.inf) / max(height, width))
        if self.scale_range is not None:
            scale *= math.exp(np.random.uniform(*np.log(self.scale_range)))

        sides = np.array([width, height])
        centre = (sides - 1) / 2
        if self.crop_size is None:
            view = np.maximum(1, (_largest_rectangle(sides, abs(cos), abs(sin)) * scale + 1e-6).astype(int))
        else:
            view = np.array(self.crop_size[::-1], int)
            footprint = np.abs(turn.T) @ view
            scale = max(scale, *(footprint / sides))
            slack = np.maximum(0, sides - footprint / scale)
            # Whole pixels, so that an upright crop needs no resampling.
            centre += np.random.randint(slack.astype(int) + 1) - slack / 2
        linear = scale * turn
        return np.column_stack([linear, (view - 1) / 2 - linear @ centre]), (int(view[1]), int(view[0]))


def _largest_rectangle(sides: np.ndarray, cos: float, sin: float) -> np.ndarray:
    """(W, H) of the largest upright rectangle in a (W, H) image turned by an angle of these absolute values."""
    if sides.min() <= 2 * sin * cos * sides.max() + 1e-9:  # Only the two long sides hold it.
        rectangle = sides.min() / 2 / np.array([sin, cos])
        return rectangle if sides[0] >= sides[1] else rectangle[::-1]
    return (sides * cos - sides[::-1] * sin) / (cos * cos - sin * sin)


def _copies_pixels(matrix: np.ndarray) -> bool:
    return np.array_equal(matrix, np.rint(matrix)) and np.abs(matrix[:, :2]).sum() == 2


def warp_image(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Move an image by a 2 x 3 matrix of pixel centres (x, y), to `size` (H, W)."""
    interpolation = cv2.INTER_NEAREST if _copies_pixels(matrix) else cv2.INTER_LINEAR
    scale = math.hypot(*matrix[0, :2])
    if scale < 0.5:  # Bilinear sampling alone would skip pixels.
        sides = np.array(image.shape[1::-1])
        shrunk = np.ceil(sides * scale).astype(int)
        image = cv2.resize(image, shrunk.tolist(), interpolation=cv2.INTER_AREA)
        ratios = sides / shrunk
        matrix = np.column_stack([matrix[:, :2] * ratios, matrix @ (*(ratios - 1) / 2, 1)])
    return cv2.warpAffine(image, matrix, size[::-1], flags=interpolation, borderMode=cv2.BORDER_REPLICATE)


@TRANSFORMS.register_module()
class EdgePseudoLabels(BaseTransform):
    """Replaces `gt_edges` (N, H, W) by SAUGE's training targets.

    `gt_sides`, bool (3, H, W), is equation 5: the sparsest annotation, joined by the median one, joined by the
    densest. `gt_consensus`, float32 (2, H, W), is the annotators' mean and unbiased deviation. A single plane is
    taken for a mean, with the deviation sqrt(mean * (1 - mean)), which is zero for one annotator.

    Args:
        soft_thresholds: The means from which a soft label counts as a coarse, a medium and a fine edge.
        binarize: Take every value above zero for a sure edge, as VOC pre-training does.
    """

    def __init__(self, soft_thresholds: Sequence[float] = (0.5, 0.3, 0.1), binarize: bool = False) -> None:
        if len(soft_thresholds) != 3 or not 1 >= soft_thresholds[0] >= soft_thresholds[1] >= soft_thresholds[2] > 0:
            raise InputError(f"soft_thresholds={soft_thresholds!r} is not three falling numbers in (0, 1]: mend it.")
        self.soft_thresholds, self.binarize = soft_thresholds, binarize

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if (planes := results.pop("gt_edges", None)) is None:
            return results
        count = len(planes)
        if count == 1 and not self.binarize:
            votes, means = planes[0], np.arange(256) / 255
            sides = [votes >= math.ceil(255 * threshold) for threshold in self.soft_thresholds]
        else:
            drawn = planes > (0 if self.binarize else 127)
            votes, means = drawn.sum(axis=0, dtype=np.min_scalar_type(count)), np.arange(count + 1) / count
            ranked = sorted(drawn, key=np.count_nonzero)
            medium = ranked[0] | ranked[(count - 1) // 2]
            sides = [ranked[0], medium, medium | ranked[-1]]
        deviations = np.sqrt(means * (1 - means) * count / max(1, count - 1))
        results["gt_sides"] = np.stack(sides)
        results["gt_consensus"] = np.array([means, deviations], np.float32).take(votes, axis=1)
        return results
