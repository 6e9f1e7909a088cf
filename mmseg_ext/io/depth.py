"""Depth maps, in whatever form they were saved."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from .files import StrPath
from .images import IMAGE_SUFFIXES, read_samples
from .pairing import pair_by_stem, require_files

DEFAULT_MODEL = "xingyang1/Distill-Any-Depth-Large-hf"
DEPTH_SUFFIXES = (*IMAGE_SUFFIXES, ".npy")

# Lossy formats tint a grey picture by a few levels.
_GREY_TOLERANCE = 8


def pair_depth(images: Sequence[Path], folder: StrPath) -> dict[Path, Path]:
    """Each image's file in a folder of depth maps, named `<stem>` or `<stem>_depth`."""
    files = require_files(folder, DEPTH_SUFFIXES)
    pairs = pair_by_stem(images, files, kinds=("image", "depth map"), tags=("_depth",))
    return {image: depth for image, (depth,) in pairs}


def read_depth(path: StrPath) -> np.ndarray:
    """A picture or `.npy` file, upright, as `to_depth` gives it."""
    if Path(path).suffix.lower() != ".npy":
        samples = read_samples(path)
        return to_depth(samples[..., 0] if samples.shape[2:] == (2,) else samples, path)
    try:
        with Path(path).open("rb") as file:
            values = np.lib.format.read_array(file, allow_pickle=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} ({error}): save an H x W array with numpy.save.") from None
    return to_depth(values, path)


def to_depth(values: np.ndarray, name: StrPath = "The depth map") -> np.ndarray:
    """Sensor depth as (H, W): uint8 stays as it is, and the rest becomes float32 with NaN for holes.

    A hole is 0 or a value that is not finite. Among bytes, 0 is a depth like any other.
    """
    if values.ndim == 3 and len(values) == 1 and values.shape[2] > 4:
        values = values[0]
    if values.ndim not in (2, 3) or values.dtype.kind not in "uif" or values.size == 0:
        raise InputError(f"{name} is {values.dtype} of shape {values.shape}: save depth as H x W numbers.")
    if values.ndim == 3:
        tolerance = _GREY_TOLERANCE if values.dtype == np.uint8 else 0
        colours = np.ascontiguousarray(values[..., :3].transpose(2, 0, 1))
        if values.shape[2] > 4 or np.mean(np.ptp(colours, axis=0) > tolerance) > 0.01:
            raise InputError(f"{name} is in colour, so it only pictures depth: save the depth values, in grey.")
        values = colours[0]
    if values.dtype == np.uint8:
        return values
    depth = values.astype(np.float32, order="C")
    depth[(depth == 0) | np.isinf(depth)] = np.nan
    return depth
