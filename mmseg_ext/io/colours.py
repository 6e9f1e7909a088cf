"""From a file's colours to those that a viewer shows: in sRGB, and on a backdrop."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from ..ops.bands import row_bands

_SPACES = {"L": b"GRAY", "RGB": b"RGB ", "CMYK": b"CMYK"}
# White first, as on a page.
_BACKDROPS = (255, 0, 128)
# A difference of this many grey levels is plain to see, and more is no better.
_PLAIN_CONTRAST = 100


def describes(profile: bytes | None, mode: str) -> bool:
    """Whether an ICC profile is for pixels of this Pillow mode."""
    return isinstance(profile, bytes) and profile[16:20] == _SPACES[mode]


@lru_cache(8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is sRGB in all but name, or damaged: viewers pass over those."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    probe = Image.frombytes(mode, (256, 1), np.random.default_rng(0).bytes(256 * len(mode)))
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 2 else None


def to_srgb(pixels: np.ndarray, mode: str, profile: bytes | None) -> np.ndarray:
    """uint8 (H, W, 3) from uint8 pixels in the Pillow mode L, RGB or CMYK. Pixels in sRGB are not copied."""
    transform = _transform(profile, mode) if describes(profile, mode) else None
    if mode == "RGB" and not transform:
        return pixels
    srgb = np.empty((*pixels.shape[:2], 3), np.uint8)
    for rows in row_bands(pixels.shape):
        band = Image.frombytes(mode, pixels[rows].shape[1::-1], pixels[rows].tobytes())
        srgb[rows] = np.asarray(transform.apply(band) if transform else band.convert("RGB"))
    return srgb


class Backdrop:
    """The grey behind a transparent picture, or behind all the frames of one clip: the first that shows any chooses."""

    level: int | None = None

    def under(self, colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """uint8 (H, W, 3): `colours` (H, W, 3) with their `alpha` (H, W), laid on the backdrop."""
        if self.level is None and alpha.any():
            self.level = _contrasting_level(colours, alpha)
        level, shown = _BACKDROPS[0] if self.level is None else self.level, np.empty_like(colours)
        for rows in row_bands(alpha.shape):
            opacity = alpha[rows, :, None].astype(np.uint16)
            shown[rows] = (colours[rows] * opacity + (255 - opacity) * level + 127) // 255
        return shown


def _contrasting_level(colours: np.ndarray, alpha: np.ndarray) -> int:
    """The backdrop from which most of the content's rim stands out."""
    import cv2

    rim = (alpha > 0) & (cv2.erode(alpha, np.ones((5, 5), np.uint8)) < 255)
    step = 1 + np.count_nonzero(rim) // 50_000
    rim_colours, weights = colours[rim][::step].astype(np.float32), alpha[rim][::step]
    contrasts = [np.abs(rim_colours - level).mean(axis=1).clip(max=_PLAIN_CONTRAST) @ weights for level in _BACKDROPS]
    return next(
        level for level, contrast in zip(_BACKDROPS, contrasts, strict=True) if contrast >= 0.9 * max(contrasts)
    )
