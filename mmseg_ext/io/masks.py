"""Masks from pictures."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import InputError
from .label_pictures import Picture, as_bytes, read_label
from .levels import scale_to_bytes
from .mask_survey import SETTLE, MaskEncoding, decide

VOID = 255
_VOC_VOID_COLOUR = 0xE0E0C0


class Mask(NamedTuple):
    #: uint8 (H, W): 0 for the background and for void, 255 for the object, and grey where it is partly there.
    values: np.ndarray
    #: bool (H, W), where pixels are to be ignored; None if there are none.
    void: np.ndarray | None = None


def outlines(regions: np.ndarray) -> np.ndarray:
    """uint8 (H, W): one line between any two numbered regions, on the higher one's side. The frame is no outline."""
    plane = regions.astype(np.float32)  # Exact up to 2**24, which covers colours.
    return as_bytes(cv2.erode(plane, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) < plane)


@dataclass(frozen=True)
class MaskFile:
    path: Path
    encoding: MaskEncoding

    @property
    def paths(self) -> tuple[Path, ...]:
        return (self.path,)

    def mask(self) -> Mask:
        picture, encoding = self._read()
        if encoding.kind in ("soft", "threshold"):
            return Mask(_coverage(picture, encoding))
        regions, void = _regions(picture, encoding)
        return Mask(as_bytes(regions > 0), void if void.any() else None)

    def edges(self) -> np.ndarray:
        """uint8 (1, H, W): the outlines of the objects."""
        picture, encoding = self._read()
        if encoding.kind in ("soft", "threshold"):
            return outlines(_coverage(picture, encoding) > 127)[None]
        return outlines(_regions(picture, encoding)[0])[None]

    def _read(self) -> tuple[Picture, MaskEncoding]:
        """The survey of a large set sees only some files, so each is held against what it found."""
        picture, encoding = read_label(self.path, self.encoding.alpha), self.encoding
        if not encoding.inferred or encoding.void:
            return picture, encoding
        peak = picture.levels.max()
        if not picture.lossy and np.count_nonzero(picture.levels == peak) >= np.count_nonzero(picture.levels):
            return picture, MaskEncoding("binary")
        if encoding.kind == "binary":  # The survey met no second level, and so decided nothing about it.
            return picture, decide([picture])
        faint = encoding.kind != "classes" and 0 < peak <= encoding.white / 2
        if faint or (encoding.kind == "classes" and peak == VOID and decide([picture]).void):
            raise InputError(
                f"{self.path} has values up to {peak}, but the others of its set are {encoding}: "
                f"save them all alike, or {SETTLE} 'soft', 'classes' or 'classes-void'."
            )
        return picture, encoding


def _coverage(picture: Picture, encoding: MaskEncoding) -> np.ndarray:
    if encoding.kind == "threshold":
        return as_bytes(picture.levels > encoding.white / 2)
    rgb = picture.rgb
    grey = picture.levels if rgb is None else cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2GRAY)
    return grey if grey.dtype == np.uint8 else scale_to_bytes(grey, 65535)


def _regions(picture: Picture, encoding: MaskEncoding) -> tuple[np.ndarray, np.ndarray]:
    """The object's pixels, numbered from 1 by class or instance, and the void ones."""
    numbers, codes = picture.levels, None
    if encoding.kind == "colours" or encoding.colours:
        rgb = picture.rgb
        codes = numbers * np.int32(0x010101) if rgb is None else rgb @ np.array([1 << 16, 1 << 8, 1], np.int32)
    if encoding.kind == "colours" and codes is not None:
        numbers, void = codes, (codes == _VOC_VOID_COLOUR) & (_VOC_VOID_COLOUR not in encoding.colours)
    else:
        void = numbers == VOID if encoding.void else np.zeros(numbers.shape, bool)
    if not (encoding.numbers or encoding.colours):
        return numbers * ~void, void
    chosen = np.isin(numbers, encoding.numbers)
    if codes is not None:
        chosen |= np.isin(codes, encoding.colours)
    return (numbers + np.int32(1)) * (chosen & ~void), void
