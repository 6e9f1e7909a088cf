"""The scores of a run's outputs and granularities, and the files that go with them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..plots import Curve, plot_curves
from ..tables import flatten, text_table, write_csv
from .protocol import EdgeCounts
from .scores import KEYS, best_candidates, best_point, curve, edge_scores
from .toolbox import write_toolbox_files

_BOUNDS = (3, 11)


def alpha_folders(granularities: int) -> dict[str, float]:
    """The name of each granularity, which is its subfolder and its scores' prefix, and its alpha."""
    if granularities not in (0, *_BOUNDS):
        raise InputError(f"The number of granularities must be 0, 3 or 11, not {granularities}.")
    return {f"alpha_{alpha:.1f}": alpha for alpha in np.linspace(0, 1, granularities).tolist()}


def report(
    images: Sequence[Sequence[EdgeCounts]], output_dir: Path | None = None, legend: str = "final"
) -> dict[str, float]:
    """Score each image's maps: the main one first, which the plot calls `legend`, then each alpha's."""
    counts = np.array([[one.counts for one in maps] for maps in images])
    by_alpha = counts[:, 1:]
    granularities = by_alpha.shape[1]
    outputs = dict(zip(["", *alpha_folders(granularities)], counts.swapaxes(0, 1), strict=True))
    crispness = dict(zip(outputs, np.mean([[one.crispness for one in maps] for maps in images], 0), strict=True))
    for size in _BOUNDS:
        if size <= granularities:
            outputs[f"M{size}"] = best_candidates(by_alpha[:, :: (granularities - 1) // (size - 1)])
    rows = {name: edge_scores(output) for name, output in outputs.items()}
    for name, mean in crispness.items():
        rows[name]["crispness"] = float(mean)
    if output_dir:
        curves = {}
        for name, output in outputs.items():
            write_toolbox_files(output, output_dir / name)
            title = name or legend if name in crispness else f"{name}, upper bound"
            curves[f"[F={rows[name]['ODS']:.3f}] {title}"] = precision_recall(curve(output.sum(axis=0)))
        plot_curves([output_dir / "pr_curve.pdf"], curves, iso_f=True)
    return flatten(rows)


def precision_recall(knots: np.ndarray) -> Curve:
    """The points to plot of a `curve`. A threshold that nothing reaches has no precision."""
    _, recall, precision, _ = knots[knots[:, 1] > 0].T
    return recall, precision


def edge_tables(scores: dict[str, float], name: str = "score") -> str:
    """A row for the main map, called `name`, and each alpha. Upper bounds consult the labels, so they stand apart."""
    rows: dict[str, dict[str, float]] = {}
    for key, value in scores.items():
        prefix, _, key = key.rpartition("/")
        rows.setdefault(prefix or name, {})[key] = value
    bounds = {key: rows.pop(key) for key in list(rows) if "crispness" not in rows[key]}
    single = text_table(rows, (*KEYS, "crispness"))
    return f"{single}\n{text_table(bounds, KEYS, 'upper bound')}" if bounds else single


def write_image_scores(path: Path, names: Sequence[str], images: Sequence[Sequence[EdgeCounts]]) -> None:
    """A CSV file with a row for each map: its best threshold and the scores there, and its crispness."""
    outputs = ["", *alpha_folders(len(images[0]) - 1)]
    rows = [
        {
            "image": name,
            **({"output": output or "final"} if len(outputs) > 1 else {}),
            **dict(zip(("threshold", "recall", "precision", "F"), best_point(one.counts).tolist(), strict=True)),
            "crispness": one.crispness,
        }
        for name, maps in zip(names, images, strict=True)
        for output, one in zip(outputs, maps, strict=True)
    ]
    write_csv(path, rows)
