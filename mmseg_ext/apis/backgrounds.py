"""Laying a cut-out on a colour, a picture or its own blurred surroundings."""

import io
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageCms, ImageColor, ImageOps

from ..errors import InputError
from ..io.photos import Photo, PhotoSource, to_photo
from ..ops.backgrounds import Box, blur_background

BLUR = "blur"


@dataclass(frozen=True, eq=False)
class BackgroundPicture:
    """uint8 sRGB (H, W, 3). It stays out of the `repr`, by which a finished output's options are compared."""

    rgb: np.ndarray = field(repr=False)


Background = PhotoSource | BackgroundPicture | tuple[int, int, int]


def parse_background(background: Background) -> Any:
    """`BLUR`, a colour as (r, g, b), a file's `Path`, or a picture. A name is a colour before it is a file."""
    colour: Any = background
    if isinstance(background, str):
        if background.lower() == BLUR:
            return BLUR
        with suppress(ValueError):
            colour = ImageColor.getrgb(background)
    if isinstance(colour, tuple | list):
        levels = all(isinstance(level, int | np.integer) and 0 <= level <= 255 for level in colour)
        if not levels or len(colour) < 3 or tuple(colour[3:]) not in ((), (255,)):
            raise InputError(f"The background {background!r} is no opaque colour: give three levels from 0 to 255.")
        return tuple(map(int, colour[:3]))
    if not isinstance(background, str | os.PathLike):
        return background
    # pathlib raises for a file named "~x.jpg", and for a name that is too long.
    if not os.path.isfile(path := os.path.expanduser(background)):  # noqa: PTH111, PTH113
        raise InputError(f"The background {path!r} is not a colour (white, '#00aa55'), a picture's file or blur.")
    return Path(path)


def draw_background(background: Any, photo: Photo, alpha: np.ndarray, box: Box) -> Image.Image:
    """An RGB picture for the part `box` of `photo`, in its colour profile, from what `parse_background` gave."""
    size = (box[2] - box[0], box[3] - box[1])
    if isinstance(background, tuple):
        return Image.new("RGB", size, _in_profile(Image.new("RGB", (1, 1), background), photo).getpixel((0, 0)))
    if background is BLUR:
        blurred = _in_profile(Image.fromarray(blur_background(photo.rgb, alpha)), photo)
        part = np.multiply(box, blurred.size * 2) / (alpha.shape[::-1] * 2)
        return blurred.resize(size, Image.Resampling.BILINEAR, tuple(part))
    picture = background if isinstance(background, BackgroundPicture) else to_photo(background)
    return _in_profile(ImageOps.fit(Image.fromarray(picture.rgb), size), photo)


def _in_profile(srgb: Image.Image, photo: Photo) -> Image.Image:
    if photo.profile:
        with suppress(ImageCms.PyCMSError):  # Viewers take a damaged profile for sRGB.
            ImageCms.profileToProfile(srgb, ImageCms.createProfile("sRGB"), io.BytesIO(photo.profile), inPlace=True)
    return srgb
