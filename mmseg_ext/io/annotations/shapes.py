"""Shapes, and their pixels. Each is drawn within its own box, since a photo may have hundreds."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ...errors import InputError
from ..label_pictures import as_bytes
from ..masks import Mask, outlines
from ..pairing import name_some

Size = tuple[int, int]
#: The top and the left of a box in the image, and its bool pixels.
Patch = tuple[int, int, np.ndarray]

# The names that LabelMe, CVAT and PASCAL VOC give to what is no object.
_BACKGROUND, _VOID = ("_background_", "background"), ("__ignore__", "void")


class Shape(NamedTuple):
    """`fill` draws the shape's area, and `line` its path if it is open. Both take the image's (H, W)."""

    name: str
    kind: str
    fill: Callable[[Size], Patch] | None = None
    line: Callable[[Size], Patch] | None = None


@dataclass(frozen=True)
class Drawing:
    """One image's shapes, from back to front. `size` is (H, W), where the file states it."""

    path: Path
    image: PurePosixPath
    size: Size | None = None
    shapes: tuple[Shape, ...] = ()
    #: The classes that count as the object.
    chosen: frozenset[str] = frozenset()
    #: The subset that the file puts the image in, such as "train".
    subset: str = ""

    @property
    def paths(self) -> tuple[Path, ...]:
        return (self.path,)

    def mask(self) -> Mask:
        regions = self._paint(lambda shape: shape.fill)
        return Mask(as_bytes(regions > 0), regions < 0 if regions.min() < 0 else None)

    def edges(self) -> np.ndarray:
        """uint8 (1, H, W): the visible outlines of closed shapes, and open ones as they are."""
        edges = outlines(self._paint(lambda shape: None if shape.line else shape.fill).clip(0))
        if any(shape.line for shape in self.shapes):
            edges |= as_bytes(self._paint(lambda shape: shape.line) > 0)
        return edges[None]

    def _paint(self, painter: Callable[[Shape], Callable[[Size], Patch] | None]) -> np.ndarray:
        """int32 (H, W): each object's number from 1, 0 for the background and -1 for void."""
        assert self.size is not None
        regions = np.zeros(self.size, np.int32)
        for number, shape in enumerate(self.shapes, 1):
            if paint := painter(shape):
                try:
                    top, left, pixels = paint(self.size)
                except (ValueError, TypeError, OSError) as error:
                    raise InputError(
                        f"{self.path} has a faulty {shape.kind} on {self.image} ({error}): export the labels again."
                    ) from None
                pixels = pixels[max(0, -top) :, max(0, -left) :]
                box = regions[max(0, top) :, max(0, left) :][: pixels.shape[0], : pixels.shape[1]]
                value = number if shape.name in self.chosen else -1 if shape.name in _VOID else 0
                box[pixels[: box.shape[0], : box.shape[1]]] = value
        return regions


class Export(NamedTuple):
    format: str
    drawings: list[Drawing]
    #: Each class's name, with its numbers if the format has any.
    classes: dict[str, set[int]]

    def choose(self, classes: Sequence[str], lines: bool) -> tuple[list[Drawing], list[str]]:
        """The drawings with only these classes, or all, as objects, and their names. `lines` allows open shapes."""
        names = [name for wanted in classes for name in self._named(wanted)]
        names = names or [name for name in self.classes if name not in _BACKGROUND + _VOID]
        chosen, kept = frozenset(names), {*names, *_BACKGROUND, *_VOID}
        drawings = []
        for drawing in self.drawings:
            shapes = tuple(shape for shape in drawing.shapes if shape.name in kept)
            for shape in shapes:
                if shape.name in chosen and not (shape.fill or (lines and shape.line)):
                    raise InputError(
                        f"{drawing.path} marks {shape.name!r} on {drawing.image} with a {shape.kind}, which gives no "
                        f"mask: export polygons or masks, or choose among {name_some(names)} with classes (--classes)."
                    )
            drawings.append(replace(drawing, shapes=shapes, chosen=chosen))
        return drawings, names

    def _named(self, wanted: str) -> list[str]:
        matches = (
            [name for name in self.classes if name == wanted]
            or [name for name in self.classes if name.casefold() == wanted.casefold()]
            or [name for name, numbers in self.classes.items() if wanted in map(str, numbers)]
        )
        if not matches:
            raise InputError(
                f"{self.drawings[0].path} and the labels beside it have no class {wanted!r}: "
                f"choose classes (--classes) among {name_some(list(self.classes), 30)}."
            )
        return matches


def image_name(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def as_points(coordinates: Any) -> np.ndarray:
    """float64 (N, 2) of x and y."""
    return np.array(coordinates, np.float64).reshape(-1, 2)


def fill_polygons(polygons: Sequence[np.ndarray], size: Size) -> Patch:
    """As COCO does it: (0, 0) is the corner of the first pixel."""
    from pycocotools import mask as coco_mask

    polygons = [points for points in polygons if len(points) >= 3]
    if not polygons:
        return 0, 0, np.zeros((0, 0), bool)
    corner, (width, height) = _box(np.concatenate(polygons), size, 1)
    parts = coco_mask.frPyObjects([(points - corner).ravel().tolist() for points in polygons], height, width)
    return corner[1], corner[0], decode_coco(coco_mask.merge(parts))


def decode_coco(rle: dict) -> np.ndarray:
    from pycocotools import mask as coco_mask

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # pycocotools predates NumPy 2's `copy` keyword.
        pixels = coco_mask.decode(rle)
    if pixels.sum() != coco_mask.area(rle):
        raise ValueError("its runs do not fill the image")
    return pixels > 0


def decode_runs(runs: Sequence[int], size: Size) -> np.ndarray:
    """bool (H, W), from the lengths of alternating runs of 0 and 1 along the rows."""
    if sum(runs) != size[0] * size[1]:
        raise ValueError(f"its runs cover {sum(runs)} pixels of {size[0] * size[1]}")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(size)


def draw(method: str, points: np.ndarray, options: dict[str, int], size: Size) -> Patch:
    """With one of `ImageDraw`'s methods, for which (0, 0) is the centre of the first pixel."""
    corner, sides = _box(points, size, options.get("width", 1))
    canvas = Image.new("1", sides)
    getattr(ImageDraw.Draw(canvas), method)((points - corner).ravel().tolist(), fill=1, **options)
    return corner[1], corner[0], np.asarray(canvas)


def _box(points: np.ndarray, size: Size, margin: int) -> tuple[list[int], list[int]]:
    """The (x, y) and the (W, H) of the image's part around the points."""
    sides = np.array(size[::-1])
    if not (np.abs(points) <= 10 * sides.max()).all():
        raise ValueError("its points lie far outside the image")
    start = np.clip(np.floor(points.min(axis=0)) - margin, 0, sides - 1).astype(int)
    end = np.clip(np.ceil(points.max(axis=0)) + margin + 1, start + 1, sides).astype(int)
    return start.tolist(), (end - start).tolist()
