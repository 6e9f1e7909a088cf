"""Tables and plots of mask scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..plots import Curve, plot_curves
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


def mask_curves(means: Mapping[str, MaskScores]) -> dict[str, tuple[tuple[str, str], dict[str, Curve]]]:
    """By the name of each plot, its axes' labels and a curve for each of `means`."""
    thresholds = np.linspace(0, 1, 256)
    plots = {
        "pr_curve": (("Recall", "Precision"), {name: (own.curves[0], own.curves[1]) for name, own in means.items()})
    }
    for row, letter in ((2, "F"), (3, "E")):
        lines = {name: (thresholds, own.curves[row]) for name, own in means.items()}
        plots[f"{letter.lower()}_curve"] = ("Threshold", f"{letter}-measure"), lines
    return plots


def write_plots(folder: Path, benchmarks: Benchmarks) -> None:
    """Precision against recall, and F and E against the threshold, one curve a benchmark."""
    means = {name or "masks": average([image for _, image in images])[0] for name, images in benchmarks.items()}
    for name, (axis_labels, curves) in mask_curves(means).items():
        plot_curves([folder / f"{name}.pdf"], curves, axis_labels)
