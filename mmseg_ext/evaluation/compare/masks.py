"""Comparing models of masks."""

import math
from collections.abc import Mapping

import numpy as np

from ...io.files import StrPath
from ...io.label_sets import LabelOptions
from ..masks.folders import SavedMasks
from ..masks.overlap import THRESHOLD
from ..masks.report import mask_curves
from ..masks.scores import KEYS, MaskScores, average, summarise
from ..plots import plot_curves
from ..sheets import mask_errors
from .methods import Method, Pictures, resamples
from .report import Report


def compare_masks(
    label_dir: StrPath,
    sources: Mapping[str, StrPath],
    report: Report,
    threshold: float = THRESHOLD,
    *,
    labels: LabelOptions | None = None,
    workers: int | None = None,
) -> str:
    """Score each named folder of masks, write the report, and return its tables as text."""
    sets = {name: SavedMasks(source, label_dir, labels) for name, source in sources.items()}
    report.check([key for key in KEYS if key != "bestThreshold"], (label_dir, *sources.values()), sets)
    methods, means = [], {}
    for name, maps in sets.items():
        images = maps.measure(threshold, workers, name)
        methods.append(_method(name, maps, images, threshold))
        means[name] = average(list(images.values()))[0]

    ranked = sorted(methods, key=lambda method: -method.scores["maxF"])
    curves = mask_curves({f"[maxF={own.scores['maxF']:.3f}] {own.name}": means[own.name] for own in ranked})
    # Good methods differ only near the top.
    floor = max(0, math.floor(10 * ranked[-1].scores["maxF"] - 3) / 10)
    for name, (axis_labels, lines) in curves.items():
        plot_curves(report.plots(name), lines, axis_labels, floor=0 if name == "e_curve" else floor)
    paths = next(iter(sets.values())).paths
    report.illustrate(methods, {image: paths[image] for image in methods[0].images}, "Dice")
    caption = f"Mask scores of {len(methods[0].images)} images, with {threshold:g} as the fixed threshold."
    return report.tabulate(methods, ("Sm", "maxF", "wF", "meanE", "MAE", "Dice"), caption)


def _method(name: str, maps: SavedMasks, images: Mapping[str, MaskScores], threshold: float) -> Method:
    def draw(image: str, photo: np.ndarray | None) -> Pictures:
        prediction, label, void = maps.read(image)
        return Pictures(label, prediction, mask_errors(prediction, label, threshold, void, photo))

    scored = list(images.values())
    resampled = [summarise([mean]) for mean in average(scored, resamples(len(scored)))]
    return Method(
        name, summarise(scored), resampled, {key: own.values["imageDice"] for key, own in images.items()}, draw
    )
