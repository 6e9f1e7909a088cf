"""Edges of pictures. Every map is upright and of the input's size."""

from dataclasses import dataclass, field

import numpy as np
import torch
from mmseg.structures import SegDataSample
from PIL import Image

from ..errors import InputError
from ..evaluation.base import foreground
from ..io.files import StrPath
from ..io.photos import Photo
from ..models import EdgeDetector
from ..ops.granularity import blend
from .inferencers import Inferencer
from .results import map_bytes

# Windows of the size of the training photos, which overlap by a third.
TILE_SIZE = (320, 480)
TILES = dict(mode="slide", crop_size=TILE_SIZE, stride=(213, 320), feather=True)


@dataclass(frozen=True, eq=False)
class EdgeResult:
    """float32 `probabilities` (H, W), the final map, and `sides` (3, H, W): coarse, medium and fine.

    The model saw the picture at `scale` times its size.
    """

    probabilities: np.ndarray
    sides: np.ndarray = field(repr=False)
    scale: float = 1

    def at(self, granularity: float | None) -> np.ndarray:
        """float32 (H, W) from 0, coarse, to 1, fine. None is the final map."""
        return self.probabilities if granularity is None else blend(self.sides, granularity)

    def to_image(self, granularity: float | None = None, thin: bool = False, invert: bool = False) -> Image.Image:
        """An 8-bit grey picture, bright on edges. `thin` makes lines one pixel wide, and `invert` dark on white."""
        if thin:
            from ..ops.lines import thin_lines

            pixels = thin_lines(self.at(granularity), self.scale)
        else:
            pixels = map_bytes(
                self.probabilities.shape,
                lambda rows: EdgeResult(self.probabilities[rows], self.sides[:, rows]).at(granularity),
            )
        return Image.fromarray(np.invert(pixels, out=pixels) if invert else pixels)


class EdgeInferencer(Inferencer[EdgeResult]):
    """Edges at every granularity, from one pass. The first four arguments are those of `Inferencer`.

    Args:
        resolution: A picture of more than this many pixels squared is shrunk to that many. By default the config's.
        tiles: Keep the picture's own scale, and work in overlapping windows.
    """

    task = "edges"

    def __init__(
        self,
        model: StrPath | None = None,
        weights: StrPath | None = None,
        device: str | torch.device | None = None,
        precision: str | None = None,
        resolution: int | None = None,
        tiles: bool = False,
    ) -> None:
        if resolution is not None and tiles:
            raise InputError("Tiles keep the picture's own resolution: ask for tiles or a resolution, not both.")
        if resolution is not None and resolution < 32:
            raise InputError(f"The resolution is a side in pixels, such as 512, not {resolution}: give 32 or more.")
        super().__init__(model, weights, device, precision)
        if not isinstance(self.model, EdgeDetector):
            raise InputError(f"{model} gives no granularities: set its model's type to EdgeDetector.")
        if tiles or resolution:
            self.model.test_cfg.update(TILES if tiles else dict(mode="whole", resolution=resolution))

    def _result(self, sample: SegDataSample, photo: Photo) -> EdgeResult:
        final = foreground(sample.seg_logits.data)
        scale = self.model.working_scale(final.shape)
        return EdgeResult(final, sample.pred_sides.data.float().cpu().numpy(), scale)
