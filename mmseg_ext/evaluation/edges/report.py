"""The scores of a run's outputs and granularities, and the files that go with them."""

from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.files import atomic_path
from ..plots import plot_curves
from .scores import best_candidates, best_per_image, best_point, curve, edge_scores


def alpha_folders(granularities: int) -> dict[str, float]:
    """The name of each granularity, which is its subfolder and its scores' prefix, and its alpha."""
    if granularities not in (0, 3, 11):
        raise InputError(f"The number of granularities must be 0, 3 or 11, not {granularities}.")
    return {f"alpha_{alpha:.1f}": alpha for alpha in np.linspace(0, 1, granularities).tolist()}


def report(counts: np.ndarray, output_dir: Path | None = None) -> dict[str, float]:
    """Score counts (images, 1 + granularities, 1 + thresholds, 4): the final output first, then each alpha."""
    by_alpha = counts[:, 1:]
    granularities = by_alpha.shape[1]
    outputs = dict(zip(["", *alpha_folders(granularities)], counts.swapaxes(0, 1), strict=True))
    for size in (3, 11):
        if size <= granularities:
            outputs[f"M{size}"] = best_candidates(by_alpha[:, :: (granularities - 1) // (size - 1)])
    scores: dict[str, float] = {}
    curves = {}
    for name, output in outputs.items():
        own = edge_scores(output)
        scores |= {f"{name}/{key}" if name else key: value for key, value in own.items()}
        if output_dir:
            write_toolbox_files(output, output_dir / name)
            legend = f"{name}, upper bound" if name.startswith("M") else name or "final"
            _, recall, precision, _ = curve(output.sum(axis=0)).T
            # A threshold that nothing reaches has no precision.
            curves[f"[F={own['ODS']:.3f}] {legend}"] = recall[recall > 0], precision[recall > 0]
    if output_dir:
        plot_curves(output_dir / "pr_curve.pdf", curves, "Recall", "Precision")
    return scores


def write_toolbox_files(counts: np.ndarray, folder: Path) -> None:
    """The Berkeley benchmark's three `eval_bdry*.txt` tables for counts (images, 1 + thresholds, 4)."""
    total = counts.sum(axis=0)
    tables = {
        "eval_bdry.txt": [[*best_point(total), *best_per_image(counts), edge_scores(counts)["AP"]]],
        "eval_bdry_img.txt": [[number, *best_point(image)] for number, image in enumerate(counts, 1)],
        "eval_bdry_thr.txt": curve(total).tolist(),
    }
    for name, table in tables.items():
        with atomic_path(folder / name) as partial:
            np.savetxt(partial, table, fmt="%10g")
