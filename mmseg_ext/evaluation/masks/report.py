"""Tables and plots of mask scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..plots import plot_curves
from ..tables import text_table, write_csv
from .scores import THRESHOLD_KEYS, MaskScores, average, summarise

# Each benchmark's images, by name.
Benchmarks = Mapping[str, Sequence[tuple[str, MaskScores]]]


def mask_tables(rows: Mapping[str, Mapping[str, float]], columns: Sequence[str], threshold: float) -> str:
    """The chosen columns, and below them the other scores at the fixed threshold."""
    others = [key for key in THRESHOLD_KEYS if key not in columns]
    return "\n".join(text_table(rows, *table) for table in ((columns, ""), (others, f"at {threshold:g}")) if table[0])


def write_image_scores(path: Path, benchmarks: Benchmarks) -> None:
    """A CSV file with one row of scores an image."""
    rows = [
        {"dataset": benchmark, "image": name, **summarise([image])}
        for benchmark, images in benchmarks.items()
        for name, image in images
    ]
    write_csv(path, rows)


def write_plots(folder: Path, benchmarks: Benchmarks) -> None:
    """Precision against recall, and F and E against the threshold, one curve a benchmark."""
    curves = {name: average([image for _, image in images])[0].curves for name, images in benchmarks.items()}
    plot_curves(folder / "pr_curve.pdf", {name: (c[0], c[1]) for name, c in curves.items()}, "Recall", "Precision")
    for row, letter in ((2, "F"), (3, "E")):
        lines = {name: (np.linspace(0, 1, 256), own[row]) for name, own in curves.items()}
        plot_curves(folder / f"{letter.lower()}_curve.pdf", lines, "Threshold", f"{letter}-measure")
