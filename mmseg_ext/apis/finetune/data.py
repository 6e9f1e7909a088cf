"""Which images train, validate and test, and what their labels are like."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mmengine.logging import MMLogger
from mmseg.registry import DATASETS

from ...errors import InputError
from ..inferencers import building

# Without a validation set, this share of the images is held out, and no more than about this many.
_VAL_FRACTION, _VAL_IMAGES = 0.15, 40
_VAL_OBJECTS, _SURVEYED_OBJECTS = 4, 32


class Part(NamedTuple):
    """A dataset's config without a pipeline, and what its pipeline would start from for each image."""

    config: dict
    infos: list[dict]


class Splits(NamedTuple):
    train: Part
    val: Part
    test: Part | None


class Survey(NamedTuple):
    """Of some labels: the pixels (N,) of each that has an object, the object's mean width and its share of them."""

    pixels: np.ndarray
    widths: np.ndarray
    shares: np.ndarray
    empty_share: float


@contextmanager
def each_note_once() -> Iterator[None]:
    """Every dataset that is built on a folder logs how that folder was read."""
    logger, seen = MMLogger.get_current_instance(), set()

    def is_new(record: logging.LogRecord) -> bool:
        is_first = record.getMessage() not in seen
        seen.add(record.getMessage())
        return is_first

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


def build(dataset: dict, **options: Any) -> Any:
    with building():
        return DATASETS.build({**dataset, "serialize_data": False, **options})


def _part(config: dict) -> Part:
    return Part(config, build(config).data_list)


def split_data(task: str, data: str, val: str | None, test: str | None, labels: dict) -> Splits:
    """`val` and `test` come first, then the parts that an export states, then a share of `data`."""

    def dataset(path: str, split: str, **options: float) -> dict:
        kind = (
            dict(type="MaskDataset", sets=[path]) if task == "mask" else dict(type="EdgeFolderDataset", data_root=path)
        )
        return dict(kind, split=split, **labels, **options)

    whole = build(dataset(data, "all"))
    usual = round(min(_VAL_FRACTION, _VAL_IMAGES / len(whole)), 6)
    # Where few images have an object, more are held out.
    for fraction in (usual, round(1.5 * usual, 6), 2 * usual):
        validated = _part(dataset(val, "all") if val else dataset(data, "val", val_fraction=fraction))
        marked = (index for index, label in _labels(validated, task) if label.any())
        if val or len(list(islice(marked, _VAL_OBJECTS))) == _VAL_OBJECTS:
            break
    own_test = dataset(data, "test") if "test" in whole.parts else None
    tested = dataset(test, "all") if test else own_test
    splits = Splits(
        _part(dataset(data, "all") if val and not whole.parts else dataset(data, "train", val_fraction=fraction)),
        validated,
        _part(tested) if tested else None,
    )
    trained_on, *held_out = ({Path(info["img_path"]).resolve() for info in part.infos} for part in splits if part)
    if seen := trained_on & set().union(*held_out):
        raise InputError(f"{min(seen)} would be trained on and scored too: keep --val and --test apart from DATA.")
    return splits


def _labels(part: Part, task: str) -> Iterator[tuple[int, np.ndarray]]:
    """Each index with its label, bool (H, W), in an order in which any first few are spread over the set."""
    for index in np.random.default_rng(0).permutation(len(part.infos)).tolist():
        annotation = part.infos[index]["annotation"]
        yield index, annotation.mask().values > 127 if task == "mask" else annotation.edges().any(0)


def survey(part: Part, task: str) -> Survey:
    rows, empty = [], 0
    for _, label in _labels(part, task):
        if area := np.count_nonzero(label):
            padded = np.pad(label, 1)
            outline = sum(np.count_nonzero(np.diff(padded, axis=axis)) for axis in (0, 1))
            # Over all directions, an outline along the pixels' sides is 4 / pi of its length.
            rows.append((label.size, 2 * area / (outline * np.pi / 4), area / label.size))
        else:
            empty += 1
        if len(rows) == _SURVEYED_OBJECTS:
            break
    if not rows:
        raise InputError("No training label marks anything: check the labels, and the choice of --classes.")
    pixels, widths, shares = np.array(rows).T
    return Survey(pixels, widths, shares, empty / (empty + len(rows)))


def sample_of(part: Part, task: str, count: int) -> list[int]:
    """The indices of up to `count` images, mostly with something labelled, since the others cannot rank models."""
    marked, empty = list[int](), list[int]()
    for index, label in _labels(part, task):
        (marked if label.any() else empty).append(index)
        if len(marked) == count:
            break
    if not marked:
        raise InputError("No validation label marks anything: give --val a folder in which some do.")
    empty = empty[: max(count // 3, count - len(marked))]
    return sorted(marked[: count - len(empty)] + empty)
