"""Mattes of a video that do not flicker."""

from dataclasses import replace

import numpy as np

from ..ops.temporal import MotionDetector, blend_with_past
from .mask_result import MaskResult


class SteadyMatte:
    """Takes one video's results in order, and gives each back with a matte that is averaged where nothing moves.

    The probabilities stay the model's.
    """

    def __init__(self) -> None:
        self._detect = MotionDetector()
        self._probabilities: np.ndarray | None = None
        self._alpha: np.ndarray | None = None

    def __call__(self, result: MaskResult) -> MaskResult:
        weights = self._detect(result.photo.rgb)
        # First the decision what is in and what is out, then the rim.
        self._probabilities = blend_with_past(result.probabilities, self._probabilities, weights)
        alpha = replace(result, probabilities=self._probabilities.clip(0, 1)).refined
        self._alpha = blend_with_past(alpha, self._alpha, weights, reach=max(2, max(alpha.shape) // 150))
        return result.with_matte(np.rint(self._alpha).astype(np.uint8))
