"""What the inferencers return. Every map is upright and of the input's size."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from ..io.images import clear_if_faint, to_bytes
from ..io.photos import Photo
from ..ops.granularity import blend
from ..ops.matting import cut_out

_BAND_PIXELS = 1 << 18


def _map_bytes(shape: tuple[int, ...], rows_of: Callable[[slice], np.ndarray]) -> np.ndarray:
    """Probabilities as uint8 (H, W), taken in bands of rows so that no whole float copy is made."""
    pixels, rows = np.empty(shape, np.uint8), max(1, _BAND_PIXELS // shape[1])
    for top in range(0, shape[0], rows):
        pixels[top : top + rows] = to_bytes(rows_of(slice(top, top + rows)))
    return clear_if_faint(pixels)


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
            pixels = _map_bytes(
                self.probabilities.shape,
                lambda rows: EdgeResult(self.probabilities[rows], self.sides[:, rows]).at(granularity),
            )
        return Image.fromarray(np.invert(pixels, out=pixels) if invert else pixels)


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
        return _map_bytes(self.probabilities.shape, self.probabilities.__getitem__)
