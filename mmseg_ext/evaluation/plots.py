"""Curves on the unit square."""

from collections.abc import Mapping

import numpy as np

from ..io.files import StrPath, atomic_path


def plot_curves(path: StrPath, curves: Mapping[str, tuple[np.ndarray, np.ndarray]], x_label: str, y_label: str) -> None:
    """Save (x, y) curves under their legends, in the format of the suffix."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 5), layout="tight")
    axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 1), xlabel=x_label, ylabel=y_label, aspect="equal")
    axes.grid(alpha=0.3)
    lines = [axes.plot(x, y)[0] for x, y in curves.values()]
    for text in axes.legend(lines, list(curves), loc="lower left", fontsize="small").get_texts():
        text.set_parse_math(False)
    with atomic_path(path) as partial:
        figure.savefig(partial)
