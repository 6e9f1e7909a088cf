"""The Berkeley toolbox's `eval_bdry*.txt` tables, in which people publish their curves."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.files import atomic_path
from .scores import best_per_image, best_point, curve, edge_scores

SUMMARY = "eval_bdry.txt"


@dataclass
class Published:
    scores: dict[str, float]
    curve: np.ndarray  # threshold, recall, precision and F (thresholds, 4)
    images: int | None  # how many were scored, if the files tell


def write_toolbox_files(counts: np.ndarray, folder: Path) -> None:
    """The three tables for counts (images, 1 + thresholds, 4)."""
    total = counts.sum(axis=0)
    tables = {
        "": [[*best_point(total), *best_per_image(counts), edge_scores(counts)["AP"]]],
        "_img": [[number, *best_point(image)] for number, image in enumerate(counts, 1)],
        "_thr": curve(total).tolist(),
    }
    for ending, table in tables.items():
        with atomic_path(_beside(folder / SUMMARY, ending)) as partial:
            np.savetxt(partial, table, fmt="%10g")


def read_toolbox_files(summary: Path) -> Published:
    """From `eval_bdry.txt`, or a copy under any name, and the `_thr` and `_img` files beside it."""
    row, per_image = _read(summary, 8)[0], _beside(summary, "_img")
    knots = _read(_beside(summary, "_thr"), 4)
    scores = {"ODS": float(row[3]), "OIS": float(row[6]), "AP": float(row[7])}
    return Published(scores, knots, len(_read(per_image, 5)) if per_image.is_file() else None)


def _beside(summary: Path, ending: str) -> Path:
    return summary.with_stem(summary.stem + ending)


def _read(path: Path, columns: int) -> np.ndarray:
    """The first columns of a table. All but the first, a threshold or an image's number, are fractions."""
    if not path.is_file():
        raise InputError(f"{path} is missing: a published curve needs eval_bdry.txt and eval_bdry_thr.txt.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)  # of an empty file
            table = np.loadtxt(path, usecols=range(columns), ndmin=2, encoding="utf-8-sig")
        if not ((table[:, 1:] >= 0) & (table[:, 1:] <= 1)).all():
            raise ValueError("not all are from 0 to 1")
    except (ValueError, UserWarning) as error:
        raise InputError(
            f"{path} must hold rows of {columns} numbers ({error}): copy it as the toolbox wrote it."
        ) from None
    return table
