"""Captioned pictures in a grid."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
#: A caption, and uint8 pixels: grey (H, W) or RGB (H, W, 3).
Panel = tuple[str, np.ndarray]

GAP = 4
#: At the default size of the font, and in proportion at others.
CAPTION_HEIGHT = 20
_FONT_SIZE = 13


def grid(
    rows: Sequence[Sequence[Panel]], size: tuple[int, int], paper: Colour = (255, 255, 255), font_size: int = _FONT_SIZE
) -> np.ndarray:
    """RGB (H, W, 3). Each picture is scaled to fit `size`, which is (height, width), under its caption.

    Rows may differ in length, and each is as high as its highest picture.
    """
    fitted = [[(caption, _fit(pixels, size)) for caption, pixels in row] for row in rows if row]
    caption_size = size[1], CAPTION_HEIGHT * font_size // _FONT_SIZE
    heights = [caption_size[1] + max(picture.height for _, picture in row) + GAP for row in fitted]
    across = size[1] + GAP
    sheet = Image.new("RGB", (GAP + across * max(map(len, fitted)), GAP + sum(heights)), paper)
    top = GAP
    for row, height in zip(fitted, heights, strict=True):
        for column, (caption, picture) in enumerate(row):
            sheet.paste(_caption(caption, caption_size, paper, font_size), (GAP + column * across, top))
            sheet.paste(picture, (GAP + column * across, top + caption_size[1]))
        top += height
    return np.array(sheet)


def overlay(image: np.ndarray, cover: np.ndarray, colour: Colour = (255, 40, 40)) -> np.ndarray:
    """An RGB image (H, W, 3) under a colour whose opacity is `cover`: (H, W) in [0, 1]."""
    return np.rint(image + cover[..., None] * (np.array(colour, np.float32) - image)).astype(np.uint8)


def _fit(pixels: np.ndarray, size: tuple[int, int]) -> Image.Image:
    height, width = pixels.shape[:2]
    scale = min(size[0] / height, size[1] / width)
    picture = Image.fromarray(np.ascontiguousarray(pixels))
    return picture.resize((max(1, round(width * scale)), max(1, round(height * scale))), Image.Resampling.HAMMING)


def _caption(text: str, size: tuple[int, int], paper: Colour, font_size: int) -> Image.Image:
    """A strip of its own, so that a long caption is cut and does not run into the next."""
    strip = Image.new("RGB", size, paper)
    ink = "black" if sum(paper) > 3 * 127 else "white"
    ImageDraw.Draw(strip).text((0, 2), " ".join(text.split()), ink, ImageFont.load_default(font_size))
    return strip
