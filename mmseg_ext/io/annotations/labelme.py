"""LabelMe's JSON, one file an image, drawn as LabelMe's own converter draws it."""

import base64
import io
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from .shapes import Drawing, Export, Patch, Shape, Size, as_points, draw, image_name

_LINE_WIDTH, _POINT_RADIUS = 10, 5


def add(export: Export, path: Path, content: dict) -> None:
    shapes = tuple(map(_shape, content["shapes"]))
    export.classes.update({shape.name: set() for shape in shapes})
    size = (int(content["imageHeight"]), int(content["imageWidth"])) if content.get("imageHeight") else None
    # The file's own name pairs it: `imagePath` goes stale when files are renamed.
    export.drawings.append(Drawing(path, image_name(path.name), size, shapes))


def _shape(entry: dict) -> Shape:
    name, kind, points = str(entry["label"]), entry.get("shape_type") or "polygon", as_points(entry["points"])
    if kind in ("line", "linestrip"):
        return Shape(name, kind, *(partial(draw, "line", points, dict(width=width)) for width in (_LINE_WIDTH, 1)))
    if kind in ("circle", "point"):
        radius = np.hypot(*(points[1] - points[0])) if kind == "circle" else _POINT_RADIUS
        return Shape(name, kind, partial(draw, "ellipse", points[0] + [[-radius], [radius]], {}))
    if kind == "rectangle":
        return Shape(name, kind, partial(draw, "rectangle", np.stack([points.min(0), points.max(0)]), {}))
    if kind == "mask":
        left, top = points[0].astype(int).tolist()
        return Shape(name, kind, partial(_paste, base64.b64decode(entry["mask"]), top, left))
    if kind in ("polygon", "oriented_rectangle"):
        return Shape(name, kind, partial(draw, "polygon", points, dict(outline=1)))
    return Shape(name, kind)


def _paste(png: bytes, top: int, left: int, size: Size) -> Patch:
    with Image.open(io.BytesIO(png), formats=["PNG"]) as patch:
        return top, left, np.asarray(patch.convert("L")) > 0
