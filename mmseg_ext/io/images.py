"""Pictures to upright arrays and back. Pillow does all the decoding."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from ..errors import InputError
from .files import StrPath, atomic_path

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm")
MAX_PIXELS = 250_000_000

# Pillow's own limit would refuse the photos of 200-megapixel phones.
if Image.MAX_IMAGE_PIXELS is not None and Image.MAX_IMAGE_PIXELS < MAX_PIXELS:
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.simplefilter("error", Image.DecompressionBombWarning)

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 3},
    ".webp": {"lossless": True},
    ".jpg": {"quality": 95},
    ".jpeg": {"quality": 95},
}
_BAND_PIXELS = 1 << 20
# By EXIF orientation, how stored pixels lie in the upright picture: row step, column step, transposed.
_STORED_LAYOUT = {
    2: (1, -1, False),
    3: (-1, -1, False),
    4: (-1, 1, False),
    5: (1, 1, True),
    6: (1, -1, True),
    7: (-1, -1, True),
    8: (-1, 1, True),
}


@contextmanager
def open_image(path: StrPath) -> Iterator[Image.Image]:
    """Open a picture lazily. A failure to decode it, inside the block too, is an InputError that names it."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(f"{path} has more than {MAX_PIXELS // 10**6} megapixels: scale it down.") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open {path} ({error.strerror}): check the path.") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(
            f"{path} is truncated, damaged or not a picture ({error}): copy it again, or save it as PNG or JPEG."
        ) from None


def orientation(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied to the pixels; 1 is upright."""
    if image.format == "TIFF":  # Pillow turns these itself.
        return 1
    # The base method reads only the header, where PNG's override decodes the whole file.
    value = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    return value if value in _STORED_LAYOUT else 1


def upright_size(image: Image.Image) -> tuple[int, int]:
    """(H, W) of an open picture, as viewers show it."""
    return image.size if orientation(image) >= 5 else image.size[::-1]


def upright_array(image: Image.Image, convert: Callable[[Image.Image], np.ndarray]) -> np.ndarray:
    """The upright, writable array of `convert`, taken in bands of rows so that no whole copy is made."""
    row_step, column_step, transposed = _STORED_LAYOUT.get(orientation(image), (1, 1, False))
    size, rows = upright_size(image), max(1, _BAND_PIXELS // max(1, image.width))
    for top in range(0, image.height, rows):
        bottom = min(top + rows, image.height)
        band = convert(image if rows >= image.height else image.crop((0, top, image.width, bottom)))
        if top == 0:
            upright = np.empty(size + band.shape[2:], band.dtype)
            stored = upright[::row_step, ::column_step]
            stored = stored.swapaxes(0, 1) if transposed else stored
        stored[top:bottom] = band
    return upright


def is_deep(image: Image.Image) -> bool:
    """Whether the picture is grey with more than 8 bits, which Pillow's conversions would clip."""
    return image.mode.startswith(("I", "F"))


def in_mode(image: Image.Image, mode: str) -> np.ndarray:
    """The read-only pixels of an 8-bit picture in a Pillow mode."""
    if image.mode == "P" and image.has_transparency_data:
        image = image.convert("RGBA")
    return np.asarray(image if image.mode == mode else image.convert(mode))


def to_grey(image: Image.Image) -> np.ndarray:
    """(H, W), upright, in the picture's own depth: uint8, uint16 or float32."""
    if not is_deep(image):
        return upright_array(image, lambda band: in_mode(band, "L"))
    grey = upright_array(image, np.asarray)
    fits_16_bits = grey.dtype.kind != "f" and grey.min() >= 0 and grey.max() <= 65535
    return grey.astype(np.uint16 if fits_16_bits else np.float32, copy=False)


def to_bytes(probabilities: np.ndarray) -> np.ndarray:
    """Values in [0, 1] as uint8, rounded. Metrics and saved maps share this, so they score the same."""
    scaled = np.asarray(probabilities, np.float32) * np.float32(255)
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)


def clear_if_faint(pixels: np.ndarray) -> np.ndarray:
    """Zero a map of bytes whose peak is 1, in place. Readers would stretch it, as a map of 0 and 1."""
    if pixels.max() == 1:
        pixels[:] = 0
    return pixels


def to_8_bits(pixels: np.ndarray) -> np.ndarray:
    """uint8 from any depth. The largest value tells the range: [0, 1], 8 bits or 16 bits."""
    if pixels.dtype == np.uint8:
        return pixels
    pixels = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)
    peak = pixels.max()
    # Resampling leaves float pictures a little past their range, hence the margins.
    pixels /= 1 if peak < 2 else 255 if peak < 257 else 65535
    return to_bytes(pixels)


def to_rgb(image: Image.Image | np.ndarray) -> np.ndarray:
    """uint8 (H, W, 3), upright, from a Pillow image or a grey, RGB or RGBA array. Alpha is dropped."""
    if isinstance(image, Image.Image):
        if 0 in image.size:
            raise InputError("The picture has no pixels: pass one of at least 1 x 1.")
        if not is_deep(image):
            return upright_array(image, lambda band: in_mode(band, "RGB"))
        image = to_grey(image)
    if image.ndim not in (2, 3) or image.size == 0 or np.atleast_3d(image).shape[2] > 4:
        raise InputError(f"An array of shape {image.shape} is not a picture: pass (H, W), (H, W, 3) or (H, W, 4).")
    pixels = np.atleast_3d(image)
    if pixels.shape[2] < 3:
        return to_8_bits(pixels[..., :1]).repeat(3, axis=2)
    return np.ascontiguousarray(to_8_bits(pixels[..., :3]))


def read_image(path: StrPath) -> np.ndarray:
    """uint8 (H, W, 3) RGB, upright."""
    with open_image(path) as image:
        return to_rgb(image)


def read_grey(path: StrPath) -> np.ndarray:
    """(H, W), upright, in the file's own depth: uint8, uint16 or float32."""
    with open_image(path) as image:
        return to_grey(image)


def image_size(path: StrPath) -> tuple[int, int]:
    """The upright (H, W), from the header alone."""
    with open_image(path) as image:
        return upright_size(image)


def write_image(path: StrPath, pixels: np.ndarray) -> None:
    """Save uint8 grey, RGB or RGBA pixels in the format of the suffix."""
    suffix = Path(path).suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        raise InputError(f"Cannot tell a picture format from {path}: end the name with .png or .jpg.")
    image = Image.fromarray(pixels)
    if image.mode == "RGBA" and suffix not in (".png", ".webp", ".tif", ".tiff"):
        raise InputError(f"{path} cannot hold transparency: end the name with .png or .webp.")
    with atomic_path(path) as partial:
        image.save(partial, **_SAVE_OPTIONS.get(suffix, {}))
