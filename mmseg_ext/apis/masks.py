"""Masks and cut-outs of pictures. Every map is upright and of the input's size."""

from dataclasses import dataclass, field

import numpy as np
from mmseg.structures import SegDataSample
from PIL import Image

from ..errors import InputError
from ..evaluation.base import foreground
from ..io.photos import Photo
from ..ops.matting import cut_out
from .inferencers import Inferencer
from .results import map_bytes


@dataclass(frozen=True, eq=False)
class MaskResult:
    """float32 `probabilities` (H, W) of the object, and the `photo` that they belong to."""

    probabilities: np.ndarray
    photo: Photo = field(repr=False)

    def to_image(self) -> Image.Image:
        """An 8-bit grey picture, bright on the object."""
        return Image.fromarray(self._bytes())

    def cutout(self) -> Image.Image:
        """The object as an RGBA picture, with the input's own transparency and colour profile."""
        rgba = cut_out(self.photo.rgb, self._bytes(), self.photo.alpha)
        image = Image.fromarray(rgba)
        if self.photo.profile:
            image.info["icc_profile"] = self.photo.profile
        return image

    def _bytes(self) -> np.ndarray:
        return map_bytes(self.probabilities.shape, self.probabilities.__getitem__)


class MaskInferencer(Inferencer[MaskResult]):
    """The mask and cut-out of a picture's main object. The arguments are those of `Inferencer`."""

    task = "mask"

    def _result(self, sample: SegDataSample, photo: Photo) -> MaskResult:
        if len(sample.seg_logits.data) > 2:
            raise InputError("This model has several classes, not one object: run it with mmseg's MMSegInferencer.")
        return MaskResult(foreground(sample.seg_logits.data), photo)
