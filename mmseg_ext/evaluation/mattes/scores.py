"""The errors of an alpha matte, after Rhemann et al. (2009), in the units of Xu et al. (2017)."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from ...errors import InputError
from ...ops.bands import row_bands

ERRORS = ("SAD", "MSE", "MAE", "Grad")
SHARES = ("opaque", "clear")
# A trimap's black and white leave room for the noise of JPEG.
_BLACK, _WHITE = 31, 224

# The benchmark's Gaussian and its derivative: sigma 1.4, cut off where the density falls under 0.01.
_REACH = 4
_OFFSETS = np.arange(-_REACH, _REACH + 1)
_GAUSSIAN = np.exp(-(_OFFSETS**2) / (2 * 1.4**2))
_SMOOTHING, _DERIVATIVE = (taps / np.linalg.norm(taps) for taps in (_GAUSSIAN, _OFFSETS * _GAUSSIAN))


def score_matte(prediction: np.ndarray, alpha: np.ndarray, trimap: np.ndarray | None = None) -> dict[str, float]:
    """The errors of `prediction` against the true `alpha`. All three arrays are uint8 (H, W).

    With a `trimap`, the errors are those of its unknown band, where it is grey. `opaque` is then the
    share of its object that is predicted as 255, and `clear` the share of its background that is predicted as 0.
    """
    planes = [prediction, alpha] if trimap is None else [prediction, alpha, trimap]
    if any(plane.dtype != np.uint8 or plane.ndim != 2 or plane.shape != alpha.shape for plane in planes):
        found = ", ".join(f"{plane.dtype} {plane.shape}" for plane in planes)
        raise InputError(f"Mattes of {found} cannot be scored: pass uint8 arrays (H, W) of one size, from 0 to 255.")
    unknown = np.ones(alpha.shape, bool) if trimap is None else (trimap > _BLACK) & (trimap < _WHITE)
    if not (size := np.count_nonzero(unknown)):
        raise InputError("A trimap has no unknown band: paint it grey, between the black and the white.")
    absolute = squared = gradient = 0.0
    for rows in row_bands(alpha.shape, min_rows=16 * _REACH):
        errors = cv2.absdiff(prediction[rows], alpha[rows])[unknown[rows]] / 255
        absolute, squared = absolute + errors.sum(), squared + np.square(errors).sum()
        gradient += np.square(_slope(prediction, rows) - _slope(alpha, rows))[unknown[rows]].sum(dtype=np.float64)
    scores = {"SAD": absolute / 1000, "MSE": squared / size, "MAE": absolute / size, "Grad": gradient / 1000}
    if trimap is not None:
        for key, sure, level in zip(SHARES, (trimap >= _WHITE, trimap <= _BLACK), (255, 0), strict=True):
            scores[key] = np.mean(prediction[sure] == level) if sure.any() else 1
    return {key: float(value) for key, value in scores.items()}


def summarise_mattes(images: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """A dataset's scores: the means of the errors, and the medians of `opaque` and `clear`."""
    if len({len(image) for image in images}) > 1:
        raise InputError("Only some of the mattes have a trimap: give one to all of them, or to none.")
    return {
        key: float((np.median if key in SHARES else np.mean)([image[key] for image in images])) for key in images[0]
    }


def _slope(matte: np.ndarray, rows: slice) -> np.ndarray:
    """The magnitude of the gradient in these rows."""
    top = max(0, rows.start - _REACH)
    band = matte[top : rows.stop + _REACH] / np.float32(255)
    across, down = (
        cv2.sepFilter2D(band, -1, *taps, borderType=cv2.BORDER_REPLICATE)
        for taps in ((_DERIVATIVE, _SMOOTHING), (_SMOOTHING, _DERIVATIVE))
    )
    return cv2.magnitude(across, down)[rows.start - top : rows.stop - top]
