"""COCO JSON, with polygons or run-length codes."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from ...errors import InputError
from .shapes import Drawing, Export, Patch, Shape, Size, as_points, decode_coco, decode_runs, fill_polygons, image_name


def add(export: Export, path: Path, content: dict) -> None:
    names = {str(category["id"]): str(category["name"]) for category in content["categories"]}
    for number, name in names.items():
        export.classes.setdefault(name, set()).add(int(number))
    shapes = defaultdict(list)
    for annotation in content["annotations"]:
        shapes[str(annotation["image_id"])].append(_shape(names[str(annotation["category_id"])], annotation))
    known = {str(image["id"]) for image in content["images"]}
    if len(known) < len(content["images"]) or not known >= shapes.keys():
        raise InputError(f"{path} repeats an image's id, or annotates an id that it does not list: export it again.")
    for image in content["images"]:
        size = (int(image["height"]), int(image["width"])) if image.get("height") and image.get("width") else None
        export.drawings.append(Drawing(path, image_name(image["file_name"]), size, tuple(shapes[str(image["id"])])))


def _shape(name: str, annotation: dict) -> Shape:
    segmentation = annotation.get("segmentation")
    if isinstance(segmentation, dict):
        return Shape(name, "run-length code", partial(_fill_runs, segmentation["counts"], tuple(segmentation["size"])))
    if not segmentation or not any(segmentation):
        return Shape(name, "bounding box")
    polygons = segmentation if isinstance(segmentation[0], list) else [segmentation]
    return Shape(name, "polygon", partial(fill_polygons, [as_points(polygon) for polygon in polygons]))


def _fill_runs(counts: str | list[int], stated: Size, size: Size) -> Patch:
    if stated != size:
        raise ValueError(f"it is {stated[1]} x {stated[0]}, and the image {size[1]} x {size[0]}")
    if isinstance(counts, str):
        return 0, 0, decode_coco(dict(counts=counts, size=list(size)))
    return 0, 0, decode_runs(counts, size[::-1]).T
