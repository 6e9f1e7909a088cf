"""The XML of "CVAT for images"."""

from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from ...errors import InputError
from .shapes import Drawing, Export, Patch, Shape, Size, as_points, decode_runs, draw, fill_polygons, image_name


def add(export: Export, path: Path, root: Element) -> None:
    if root.find("track") is not None:
        raise InputError(f"{path} holds tracks in a video: export it as 'CVAT for images'.")
    export.classes.update({name.text or "": set() for name in root.iterfind("meta//labels/label/name")})
    for image in root.iterfind("image"):
        elements = sorted((one for one in image if one.tag != "tag"), key=lambda one: int(one.get("z_order", 0)))
        shapes = tuple(map(_shape, elements))
        export.classes.update({shape.name: set() for shape in shapes})
        size = int(image.attrib["height"]), int(image.attrib["width"])
        name = image_name(image.attrib["name"])
        export.drawings.append(Drawing(path, name, size, shapes, subset=image.get("subset", "")))


def _shape(element: Element) -> Shape:
    name, kind = element.attrib["label"], element.tag

    def numbers(*keys: str) -> np.ndarray:
        return np.array([float(element.attrib[key]) for key in keys])

    if kind == "mask":
        runs = [int(run) for run in element.attrib["rle"].split(",")]
        box = numbers("top", "left", "height", "width").astype(int).tolist()
        return Shape(name, kind, partial(_fill_runs, runs, box))
    if kind in ("polygon", "polyline"):
        points = as_points(element.attrib["points"].replace(";", ",").split(","))
        if kind == "polyline":
            return Shape(name, kind, line=partial(draw, "line", points, dict(width=1)))
        return Shape(name, kind, partial(fill_polygons, [points]))
    if kind == "box":
        first, last = numbers("xtl", "ytl"), numbers("xbr", "ybr")
        centre, offsets = (first + last) / 2, (last - first) / 2 * [[-1, -1], [1, -1], [1, 1], [-1, 1]]
    elif kind == "ellipse":
        angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
        centre, offsets = numbers("cx", "cy"), numbers("rx", "ry") * np.column_stack([np.cos(angles), np.sin(angles)])
    else:
        return Shape(name, f"{kind} shape")
    turn = np.radians(float(element.get("rotation", 0)))
    rotation = [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    return Shape(name, kind, partial(fill_polygons, [centre + offsets @ rotation]))


def _fill_runs(runs: list[int], box: list[int], size: Size) -> Patch:
    top, left, height, width = box
    if height * width > 4 * size[0] * size[1]:
        raise ValueError("it is far larger than the image")
    return top, left, decode_runs(runs, (height, width))
