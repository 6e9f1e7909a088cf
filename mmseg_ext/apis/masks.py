"""Masks and cut-outs of a picture's main object, or of one that the user chooses."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from mmseg.structures import SegDataSample

from ..errors import InputError
from ..evaluation.base import foreground
from ..io.cache import digest
from ..io.photos import Photo, PhotoSource, to_photo
from ..models.prompting.prompt import check_prompt
from ..models.prompting.sam2 import SAM2
from ..models.prompting.scene import Scene
from ..ops.regions import keep_largest
from .inferencers import Inferencer, Prepared
from .mask_result import MaskResult, shared_matting

Points = Sequence[Sequence[float]]


class MaskInferencer(Inferencer[MaskResult]):
    """The mask and cut-out of a picture's main object. The arguments are those of `Inferencer`."""

    task = "mask"

    def choose(
        self,
        picture: MaskResult | PhotoSource,
        points: Points = (),
        not_points: Points = (),
        box: Sequence[float] | None = None,
        largest: bool = False,
    ) -> MaskResult:
        """The result for the objects that are named, in the upright picture's pixels. With none, the main object's.

        Args:
            picture: A picture, or any earlier result for it, which spares the heavy work. Its choice is forgotten.
            points: (x, y) on each object that is wanted.
            not_points: (x, y) on things to leave out.
            box: (x1, y1, x2, y2) around the object.
            largest: Keep only the largest connected region.
        """
        photo = picture.photo if isinstance(picture, MaskResult) else to_photo(picture)
        prompt = check_prompt(points, not_points, box, photo.rgb.shape[1::-1])
        result = picture if isinstance(picture, MaskResult) else self._find_main(photo)
        shared = result.shared
        probabilities = main = shared.setdefault("main", result.probabilities)
        if any(prompt):
            if "scene" not in shared:
                # A part of the photo has no depth map.
                find = None if self.reads_depth else lambda rgb: self._find_main(Photo(rgb)).probabilities
                shared["scene"] = Scene(self.sam, photo.rgb, main, find)
            probabilities = _without_erased(shared["scene"].choose(prompt), photo)
        if largest:
            probabilities = keep_largest(probabilities)
        return result if probabilities is result.probabilities else replace(result, probabilities=probabilities)

    @cached_property
    def sam(self) -> SAM2:
        """It is in the file of a Hiera backbone from the hub. For other models, SAM 2.1 tiny is fetched."""
        backbone = self.config.model.backbone
        if backbone.type != "Hiera" or Path(backbone.weights).suffix in (".pt", ".pth"):
            return SAM2().to(self.device)
        return SAM2(backbone.size, backbone.weights).to(self.device)

    def _find_main(self, photo: Photo) -> MaskResult:
        return super().predict_batch([self.prepare(photo)])[0]

    def _result(self, sample: SegDataSample, photo: Photo) -> MaskResult:
        if len(sample.seg_logits.data) > 2:
            raise InputError("This model has several classes, not one object: run it with mmseg's MMSegInferencer.")
        return MaskResult(_without_erased(foreground(sample.seg_logits.data), photo), photo, str(self.device))


class FixedChoiceInferencer(MaskInferencer):
    """For batches: makes one `choice`, the keywords of `choose`, in every picture.

    With `matte`, the fingerprint covers the matte's network too.
    """

    def __init__(self, choice: dict[str, Any], matte: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.choice = choice
        if choice or matte:
            refiner = shared_matting(str(self.device)).fingerprint if matte else ""
            self.fingerprint = digest([], f"{self.fingerprint} {choice} {refiner}")

    def predict_batch(self, batch: Sequence[Prepared]) -> list[MaskResult]:
        chosen = (self.choose(result, **self.choice) for result in super().predict_batch(batch))
        # Nobody will choose again, so the main object's map can go.
        return [replace(result, shared={}) for result in chosen]


def _without_erased(probabilities: np.ndarray, photo: Photo) -> np.ndarray:
    if photo.alpha is not None:
        probabilities *= photo.alpha > 0
    return probabilities
