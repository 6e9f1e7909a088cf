"""Masks, edge labels and detectors' edge maps, in whatever form they were saved."""

import os
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import InputError
from .files import StrPath
from .images import IMAGE_SUFFIXES, in_mode, is_deep, open_image, to_8_bits, to_grey, upright_array

EDGE_SUFFIXES = (*IMAGE_SUFFIXES, ".mat")

# Grey levels up to this look black: they are class numbers, or the noise of JPEG.
_NEAR_BLACK = 32


def read_mask(path: StrPath) -> np.ndarray:
    """uint8 (H, W), 0 for background and 255 for the object. Grey values between them are kept."""
    with open_image(path) as image:
        mask = _label_levels(image, path)
    if mask.max() <= _NEAR_BLACK:  # Numbered objects.
        return _binary(mask > 0)
    ones = np.count_nonzero(mask == 1)
    if ones and np.count_nonzero(mask == 255) == np.count_nonzero(mask) - ones < ones:
        raise InputError(
            f"{path} holds 0, 1 and 255, so either 1 or 255 may be the object: save the object as 255 and "
            "the rest as 0, or use a stock dataset if 255 means 'ignore'."
        )
    return mask


def read_edge_labels(paths: StrPath | Sequence[StrPath]) -> np.ndarray:
    """uint8 (N, H, W), one plane an annotator, 0 or 255; a soft label is one plane with grey values."""
    files = [paths] if isinstance(paths, str | os.PathLike) else paths
    planes = []
    for path in files:
        planes += [_bright_edges(plane) for plane in _edge_label_planes(path)]
    if len({plane.shape for plane in planes}) > 1:
        raise InputError(f"The annotations in {', '.join(map(str, files))} differ in size: save them at one size.")
    return np.stack(planes)


def read_edge_map(path: StrPath) -> np.ndarray:
    """float32 (H, W) in [0, 1], edges bright, from a detector's picture or `.mat`."""
    if Path(path).suffix.lower() == ".mat":
        values = _only_matrix(_read_mat(path), path)
    else:
        with open_image(path) as image:
            values = _grey_levels(image, path, coloured_labels=False)
    lowest, peak = values.min(), values.max()
    # Fractions above 1 are gradients or logits, unless they fill the range of bytes.
    unscaled = values.dtype.kind == "f" and 1.001 < peak < 128
    if unscaled or not 0 <= lowest <= peak <= 65535:
        raise InputError(f"{path} holds values from {lowest} to {peak}: save edge probabilities, from 0 to 1.")
    white = np.float32(1 if peak <= 1.001 else 255 if peak <= 255 else 65535)
    values = np.minimum(values.astype(np.float32), white)
    # A barely trained detector's map may be mostly light grey, so some white paper must show too.
    dark_on_white = np.mean(values > 0.5 * white) > 0.5 and np.mean(values > 0.98 * white) > 0.1
    return (white - values if dark_on_white else values) / white


def _label_levels(image: Image.Image, path: StrPath) -> np.ndarray:
    """uint8 (H, W), in which a label of zero and one other level is 0 and 255."""
    grey = to_8_bits(_grey_levels(image, path, coloured_labels=True))
    peak = grey.max()
    if 0 < peak < 255 and np.count_nonzero(grey == peak) == np.count_nonzero(grey):
        return _binary(grey > 0)
    return grey


def _grey_levels(image: Image.Image, path: StrPath, coloured_labels: bool) -> np.ndarray:
    """(H, W) in the file's depth. With `coloured_labels`, any colour on black is 255."""
    if is_deep(image) or (image.mode in ("1", "L") and not image.has_transparency_data):
        return to_grey(image)
    rgba = upright_array(image, lambda band: in_mode(band, "RGBA"))
    red, green, blue, alpha = (np.ascontiguousarray(rgba[..., channel]) for channel in range(4))
    brightest = np.maximum(np.maximum(red, green), blue)
    if alpha.min() < 128:
        shown = brightest[alpha >= 128]
        black, white = np.count_nonzero(shown == 0), np.count_nonzero(shown == 255)
        if black and white and black + white > 0.9 * shown.size:  # White on black, with a transparent margin.
            return np.minimum(brightest, alpha)
        return alpha  # A cut-out, or paint of any colour on a transparent layer.
    if (brightest - np.minimum(np.minimum(red, green), blue)).max() <= _NEAR_BLACK:
        return in_mode(Image.fromarray(rgba), "L").copy()
    if not coloured_labels:
        raise InputError(f"{path} is in colour: save the map in grey, without a colour map.")
    if brightest.min() > _NEAR_BLACK and (rgba != rgba[0, 0]).any():
        raise InputError(f"{path} is in colour with no black background: save the label as white on black.")
    return _binary(brightest > min(brightest.max() // 2, 2 * _NEAR_BLACK - 1))


def _edge_label_planes(path: StrPath) -> list[np.ndarray]:
    if Path(path).suffix.lower() != ".mat":
        with open_image(path) as image:
            levels = _label_levels(image, path)
            # JPEG's ringing would pass for a soft label, with faint edges everywhere.
            return [_binary(levels > 127) if image.format == "JPEG" else levels]
    variables = _read_mat(path)
    if "groundTruth" not in variables:
        return [to_8_bits(_only_matrix(variables, path).astype(np.float32))]
    annotators = variables["groundTruth"].ravel()
    try:
        # A cell array of structs and a struct array both come out as one record an annotator.
        planes = [_binary(np.ravel(one)[0]["Boundaries"] > 0) for one in annotators]
    except (IndexError, ValueError, TypeError):
        planes = []
    if not planes:
        raise InputError(f"{path} has no groundTruth{{k}}.Boundaries: save it as the Berkeley benchmark does.")
    return planes


def _bright_edges(plane: np.ndarray) -> np.ndarray:
    """Edges are the minority, so a mostly bright label is dark lines on white."""
    return 255 - plane if np.count_nonzero(plane > 127) > plane.size / 2 else plane


def _binary(selected: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(selected).view(np.uint8) * np.uint8(255)


def _read_mat(path: StrPath) -> dict[str, np.ndarray]:
    from scipy.io.matlab import MatReadError, loadmat

    try:
        with Path(path).open("rb") as file:
            variables = loadmat(file)
    except (
        MatReadError,
        OSError,
        ValueError,
        TypeError,
        IndexError,
        NotImplementedError,
        zlib.error,
    ) as error:
        raise InputError(f"Cannot read {path} ({error}): copy it again, or save it with MATLAB's -v7.") from None
    return {name: value for name, value in variables.items() if isinstance(value, np.ndarray)}


def _only_matrix(variables: dict[str, np.ndarray], path: StrPath) -> np.ndarray:
    """The one (H, W) array of a `.mat` file, whatever its name."""
    numeric = {name: value for name, value in variables.items() if value.ndim == 2 and value.dtype.kind in "buif"}
    matrices = [value for value in numeric.values() if value.size > 1 or len(numeric) == 1]
    if len(matrices) != 1 or matrices[0].size == 0:
        raise InputError(f"{path} must hold one H x W matrix, but has {sorted(variables)}: save the edge map alone.")
    return np.ascontiguousarray(matrices[0])


def mat_size(path: StrPath) -> tuple[int, ...]:
    """(H, W) of the labels or the edge map in a `.mat` file."""
    return _edge_label_planes(path)[0].shape
