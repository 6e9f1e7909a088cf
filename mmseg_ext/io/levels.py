"""Which value is white, in pictures of more than 8 bits whose files do not say.

Cameras put 10, 12 or 14 bits in a 16-bit file, and floats run to 1 or to 255. A set is decided as a whole, so that a
dark picture among bright ones stays dark.
"""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..ops.bands import row_bands
from .formats import DEEP_SUFFIXES
from .images import each_frame, has_bytes, open_image, stated_white, to_bytes, to_samples

_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_LOGGER = logging.getLogger("mmseg_ext")


class Extent(NamedTuple):
    """The lowest and highest values of a picture, without its few hot and dead pixels."""

    low: float
    peak: float
    floats: bool

    def white(self) -> float | None:
        """The least of the usual values of white that holds the picture, or None if none suits it."""
        for white in _WHITES:
            # Resampling and sharpening leave floats past their range.
            limit = (2 if white == 1 else 1.25 * white) if self.floats else white + (white > 1)
            if self.peak <= limit:
                # Floats that end at 5 are light or some other quantity, not dark bytes.
                other_unit = self.floats and white == 255 and self.peak < 32
                return None if other_unit or self.low < -white / 2 else white
        return None

    def refusal(self, name: object, option: str) -> InputError:
        return InputError(
            f"{name} holds values from {self.low:g} to {self.peak:g}, and does not say which is white: "
            f"give that value as {option}, or save the picture with 8 bits."
        )


def extent_of(samples: np.ndarray) -> Extent:
    """Of grey (H, W) or (H, W, C) values. Alpha and values that are not finite do not count."""
    planes = np.atleast_3d(samples)
    values = planes[..., : 1 if planes.shape[2] < 3 else 3].flatten()
    if floats := values.dtype.kind == "f":
        np.nan_to_num(values, copy=False, posinf=0, neginf=0)
    outliers = min(values.size // 1000, 50 + values.size // 100_000)
    values.partition([outliers, values.size - 1 - outliers])
    # On a black ground, a few bright pixels are the picture.
    return Extent(float(values[outliers]), float(values[-1 - outliers] or values.max()), floats)


def scale_to_bytes(pixels: np.ndarray, white: float) -> np.ndarray:
    """uint8 of the same shape, in which `white` and all above it are 255, and what is not a number is 0."""
    scaled = np.empty(pixels.shape, np.uint8)
    for rows in row_bands(pixels.shape):
        scaled[rows] = to_bytes(np.nan_to_num(pixels[rows].astype(np.float32) / white, copy=False, posinf=1, neginf=0))
    return scaled


def check_white(white: float, option: str) -> float:
    if not 0 < white < math.inf:
        raise InputError(f"{option} is the value of white, such as 4095 for 12 bits, not {white}: give one above 0.")
    return white


class _Measured(NamedTuple):
    path: Path
    kind: str
    extent: Extent
    stated: float | None


def _measure(path: Path) -> _Measured | None:
    try:
        with open_image(path) as image:
            if has_bytes(image):
                return None
            stated, kind = stated_white(image), f"{'colour' if 'RGB' in image.mode else 'grey'} {image.format}"
            extents = [extent_of(to_samples(frame)) for frame in each_frame(image) if not has_bytes(frame)]
    except InputError:  # Reading it will report it.
        return None
    lows, peaks, floats = zip(*extents, strict=True)
    extent = Extent(min(lows), max(peaks), any(floats))
    if stated and extent.peak > stated:  # The significant bits were scaled up, as PNG's standard asks.
        stated = 65535
    return _Measured(path, f"{'float' if extent.floats else '16-bit'} {kind}", extent, stated)


def _raise(path: Path, error: InputError) -> None:
    raise error


def white_levels(
    paths: Iterable[Path],
    white: float | None = None,
    option: str = "--white-level",
    refuse: Callable[[Path, InputError], None] = _raise,
) -> dict[Path, float]:
    """The value of white for each of a set's pictures of more than 8 bits.

    The files of one kind, such as 16-bit grey PNG, that state no white all get the same.

    Args:
        white: The user's value, which holds for all of them.
        option: What messages call that value.
        refuse: Takes each file that stays ambiguous. By default its error is raised.
    """
    candidates = [Path(path) for path in paths if Path(path).suffix.lower() in DEEP_SUFFIXES]
    if white is not None:
        check_white(white, option)
        return {path: white for path in candidates if _needs_white(path)}
    with ThreadPoolExecutor(4) as pool:  # Few, since each holds a picture.
        files = [file for file in pool.map(_measure, filter(_needs_white, candidates)) if file]
    levels, kinds = {}, defaultdict(list)
    for file in files:
        if file.stated:
            levels[file.path] = file.stated
        elif own := file.extent.white():
            kinds[file.kind].append((own, file))
        else:
            refuse(file.path, file.extent.refusal(file.path, option))
    for kind, group in kinds.items():
        shared, brightest = max(group, key=lambda member: member[1].extent.peak)
        for own, file in group:
            # A picture that just fills a smaller range may be of that depth, or merely dark.
            if own < shared and file.extent.peak > (0 if own == 1 else 0.99 * own):
                cause = f"{file.path} ends at {file.extent.peak:g}, but {brightest.path} at {brightest.extent.peak:g}"
                advice = f"keep pictures of different depths in different folders, or give white's value as {option}"
                refuse(file.path, InputError(f"{cause}: {advice}."))
            else:
                levels[file.path] = shared
        _LOGGER.info(
            f"{len(group)} {kind} file(s), such as {brightest.path}, reach {brightest.extent.peak:g}, "
            f"so {shared} is read as white. To change that, give {option}."
        )
    return levels


def _needs_white(path: Path) -> bool:
    try:
        with open_image(path) as image:
            return not has_bytes(image)
    except InputError:  # Reading it will report it.
        return False
