"""Shapes as labelling tools export them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from ...errors import InputError
from . import coco, cvat, labelme, yolo
from .shapes import Drawing, Export

SHAPE_SUFFIXES = (".json", ".xml", ".txt")


def read_export(files: Sequence[Path]) -> Export | None:
    """The drawings among these files, in the first of the formats that any of them has."""
    found = {name: Export(name, [], {}) for name in ("COCO JSON", "CVAT XML", "LabelMe JSON")}
    for path in files:
        with _parsing(path):
            if path.suffix.lower() == ".xml":
                if (root := ElementTree.parse(path).getroot()).tag == "annotations":
                    cvat.add(found["CVAT XML"], path, root)
            elif path.suffix.lower() == ".json" and isinstance(content := json.loads(path.read_bytes()), dict):
                if {"images", "categories"} <= content.keys():
                    coco.add(found["COCO JSON"], path, content)
                elif "shapes" in content:
                    labelme.add(found["LabelMe JSON"], path, content)
    texts = [path for path in files if path.suffix.lower() == ".txt"]
    return next((export for export in found.values() if export.drawings), None) or yolo.read(texts)


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path} lacks the entry {error}: export the labels again.") from None
    except (ValueError, TypeError, AttributeError, IndexError, ElementTree.ParseError) as error:
        raise InputError(f"Cannot read {path} ({error}): export the labels again.") from None
