"""Tables and plots of mask scores."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from prettytable import PrettyTable

from ...io.files import atomic_path
from ..plots import plot_curves
from .scores import KEYS, MaskScores, mean_curves, summarise

# Each benchmark's images, by name.
Benchmarks = Mapping[str, Sequence[tuple[str, MaskScores]]]


def paper_table(scores: Mapping[str, Mapping[str, float]], columns: Sequence[str]) -> str:
    """One row of scores, with a group of columns under each heading."""
    table = PrettyTable(list(scores))
    table.add_row([" ".join(f"{key:>5}" for key in columns)] * len(scores), divider=True)
    table.add_row([" ".join(f"{own[key]:.3f}" for key in columns) for own in scores.values()])
    return table.get_string()


def write_csv(path: Path, benchmarks: Benchmarks) -> None:
    """One row of scores an image."""
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["dataset", "image", *KEYS])
        for benchmark, images in benchmarks.items():
            for name, image in images:
                writer.writerow([_as_text(benchmark), _as_text(name), *summarise([image]).values()])


def write_plots(folder: Path, benchmarks: Benchmarks) -> None:
    """Precision against recall, and F and E against the threshold, one curve a benchmark."""
    curves = {name: mean_curves([image for _, image in images]) for name, images in benchmarks.items()}
    plot_curves(folder / "pr_curve.pdf", {name: (c[0], c[1]) for name, c in curves.items()}, "Recall", "Precision")
    for row, letter in ((2, "F"), (3, "E")):
        lines = {name: (np.linspace(0, 1, 256), own[row]) for name, own in curves.items()}
        plot_curves(folder / f"{letter.lower()}_curve.pdf", lines, "Threshold", f"{letter}-measure")


def _as_text(name: str) -> str:
    """Keep spreadsheets from running a name as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
