"""Pictures with what a cut-out must keep of them, and PNG files that say how they were made."""

import os
from dataclasses import dataclass

import numpy as np
from PIL import Image, PngImagePlugin

from ..errors import InputError
from .files import StrPath, atomic_path
from .images import in_mode, is_deep, open_image, to_8_bits, to_rgb, upright_array

PhotoSource = StrPath | Image.Image | np.ndarray
_STAMP = "mmseg-ext"


@dataclass(frozen=True, eq=False)
class Photo:
    """Upright uint8 pixels, `rgb` (H, W, 3) and `alpha` (H, W), with their ICC profile and their file."""

    rgb: np.ndarray
    alpha: np.ndarray | None = None
    profile: bytes | None = None
    path: str | None = None


def to_photo(source: PhotoSource) -> Photo:
    """Read a path, a Pillow image or a grey, RGB or RGBA array. The pixels are always a copy."""
    if isinstance(source, str | os.PathLike):
        path = os.path.expanduser(source)  # noqa: PTH111 (pathlib refuses a file named "~x.jpg")
        with open_image(path) as image:
            return _from_pillow(image, path)
    if isinstance(source, Image.Image):
        return _from_pillow(source)
    if not isinstance(source, np.ndarray):
        raise InputError(f"A {type(source).__name__} is not a picture: pass a path, a Pillow image or an RGB array.")
    pixels = source.copy()
    has_alpha = pixels.ndim == 3 and pixels.shape[2] in (2, 4)
    return Photo(to_rgb(pixels), to_8_bits(pixels[..., -1]) if has_alpha else None)


def _from_pillow(image: Image.Image, path: str | None = None) -> Photo:
    rgb, alpha = to_rgb(image), None
    if image.has_transparency_data and not is_deep(image):
        alpha = upright_array(image, lambda band: in_mode(band, "RGBA")[..., 3])
    # A grey or CMYK profile does not describe the converted pixels.
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA", "P") else None
    return Photo(rgb, alpha, profile, path)


def write_stamped_png(path: StrPath, image: Image.Image, stamp: str) -> None:
    text = PngImagePlugin.PngInfo()
    text.add_text(_STAMP, stamp)
    with atomic_path(path) as partial:
        image.save(partial, pnginfo=text, compress_level=3)


def read_png_stamp(path: StrPath) -> str:
    """The stamp, or "" for a picture with none. A damaged file is an InputError."""
    with open_image(path) as image:
        image.verify()
        return image.info.get(_STAMP, "")
