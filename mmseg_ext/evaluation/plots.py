"""Curves on the unit square, drawn for one column of a paper."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..io.files import atomic_path

Curve = tuple[np.ndarray, np.ndarray]

# Okabe and Ito's palette, whose green is kept for the annotators and the contours. Dashes tell them apart in grey.
_COLOURS = ("#d55e00", "#0072b2", "#000000", "#cc79a7", "#e69f00", "#56b4e9", "#7f7f7f")
_DASHES = ("-", "--", "-.", ":")
_GREEN = "#009e73"
# Publishers refuse Matplotlib's default Type 3 fonts, and names are never formulas.
_STYLE: Any = {"pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False, "font.size": 10}


def plot_curves(
    paths: Sequence[Path],
    curves: Mapping[str, Curve],
    axis_labels: tuple[str, str] = ("Recall", "Precision"),
    *,
    iso_f: bool = False,
    marks: Mapping[str, tuple[float, float]] | None = None,
    floor: float = 0,
) -> None:
    """Save (x, y) curves under their legends, the first on top, in the format of each path's suffix.

    Args:
        iso_f: Draw the contours of equal F behind the curves.
        marks: Single points, which head the legend.
        floor: Where the y axis starts.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE):
        figure = Figure(figsize=(4.8, 4.8))
        axes = figure.add_subplot(xlabel=axis_labels[0], ylabel=axis_labels[1], box_aspect=1)
        axes.set(xlim=(0, 1), ylim=(floor, 1), xticks=np.linspace(0, 1, 11))
        axes.locator_params("y", nbins=10, steps=[1, 5, 10])
        axes.grid(color="0.92", linewidth=0.6)
        axes.set_axisbelow(True)
        if iso_f:
            _draw_iso_f(axes)
        marks = marks or {}
        lines = [axes.plot(*point, "o", color=_GREEN, markersize=8, clip_on=False)[0] for point in marks.values()]
        for index, (x, y) in enumerate(curves.values()):
            # A binary map's curve is one point, which a line would not show.
            single = len(np.unique(np.column_stack([x, y]), axis=0)) == 1
            style = {"marker": "s", "linestyle": "", "clip_on": False} if single else {"linestyle": _DASHES[index % 4]}
            lines += axes.plot(x, y, color=_COLOURS[index % 7], linewidth=1.8, zorder=3 + 1 / (index + 1), **style)
        place: Any = "lower left" if iso_f else "best"
        axes.legend(lines, [*marks, *curves], loc=place, fontsize=8.5, framealpha=0.9, handlelength=2.6)
        for path in paths:
            # In memory first, because Matplotlib hides a full disk behind errors of its own.
            figure.savefig(content := io.BytesIO(), format=path.suffix[1:], dpi=200, bbox_inches="tight")
            with atomic_path(path) as partial:
                partial.write_bytes(content.getvalue())


def _draw_iso_f(axes: Any) -> None:
    for f in np.arange(1, 10) / 10:
        end = f / (2 - f)
        recall = np.geomspace(end, 1, 200)
        axes.plot(recall, f * recall / (2 * recall - f), color=_GREEN, alpha=0.35, linewidth=0.7, zorder=1)
        axes.text(1.01, end, f"F={f:.1f}", color=_GREEN, fontsize=7, verticalalignment="center")
