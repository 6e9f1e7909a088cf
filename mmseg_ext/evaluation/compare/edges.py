"""Comparing edge detectors."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.files import StrPath
from ...io.images import to_bytes
from ...io.label_sets import LabelOptions
from ...io.labels import EDGE_SUFFIXES
from ...io.pairing import list_files
from ..edges.folders import SavedEdges
from ..edges.protocol import EdgeProtocol
from ..edges.report import precision_recall
from ..edges.scores import KEYS, best_candidates, best_point, curve, edge_scores, rates, scores_of_sums
from ..edges.toolbox import SUMMARY, read_toolbox_files
from ..folders import score_each
from ..plots import plot_curves
from ..sheets import edge_errors, widen
from .methods import Method, Pictures, resamples
from .report import Report


def compare_edges(
    label_dir: StrPath,
    sources: Mapping[str, StrPath],
    report: Report,
    protocol: EdgeProtocol | None = None,
    *,
    polarity: str = "auto",
    labels: LabelOptions | None = None,
    workers: int | None = None,
) -> str:
    """Score each named folder of edge maps, write the report, and return its tables as text.

    A source may also be the Berkeley toolbox's `eval_bdry.txt`, or a folder that has one and no maps.
    """
    protocol = protocol or EdgeProtocol()
    summaries = {name: _summary(Path(source)) for name, source in sources.items()}
    published = {name: read_toolbox_files(path) for name, path in summaries.items() if path}
    sets = {
        name: SavedEdges(sources[name], label_dir, 0, polarity, labels) for name in sources if name not in published
    }
    first = next(iter(sets.values()), None)
    _warn_of_other_sets(
        {name: published[name].images if name in published else len(sets[name].paths) for name in sources}
    )
    if report.images and not first:
        raise InputError("Published curves have no pictures to show: leave out --images, or add a folder of maps.")
    report.check((*KEYS, "crispness"), (label_dir, *(sources[name] for name in sets)), sets)

    methods, curves = [], {}
    for name in sources:
        if name in published:
            method, knots = Method(name, published[name].scores), published[name].curve
        else:
            method, knots = _score(name, sets[name], protocol, workers)
        if method.scores["AP"] == 0:  # Binary maps have one point, and no area under it.
            method.scores = {key: value for key, value in method.scores.items() if not key.startswith("AP")}
        methods.append(method)
        curves[name] = precision_recall(knots)

    annotators = _annotators(first, protocol, workers) if first else None
    marks = {_legend(annotators): (annotators.scores["recall"], annotators.scores["precision"])} if annotators else {}
    ranked = sorted(methods, key=lambda method: -method.scores["ODS"])
    legends = {_legend(method): curves[method.name] for method in ranked}
    plot_curves(report.plots("pr_curve"), legends, iso_f=True, marks=marks)
    caption = "Published edge scores."
    if first:
        caption = (
            f"Edge scores of {len(first.paths)} images at tolerance {protocol.tolerance:g}{protocol.departures()}."
        )
        report.illustrate([method for method in methods if method.images], first.paths, "F")
    return report.tabulate(methods, ("ODS", "OIS", "AP"), caption, annotators)


def _legend(method: Method) -> str:
    return f"[F={method.scores['ODS']:.3f}] {method.name}"


def _warn_of_other_sets(sizes: Mapping[str, int | None]) -> None:
    if len(set(sizes.values()) - {None}) > 1:
        listed = ", ".join(f"{name} on {size}" for name, size in sizes.items() if size)
        logging.getLogger("mmseg_ext").warning("The methods are scored on different numbers of images: %s.", listed)


def _annotators(maps: SavedEdges, protocol: EdgeProtocol, workers: int | None) -> Method | None:
    """Their agreement, if any image has several."""
    agreed = score_each(lambda image: protocol.agreement(maps.labels[image].edges()), maps.paths, workers, "Annotators")
    counts = np.sum(list(agreed.values()), axis=0)
    recall, precision, f = rates(counts).tolist()
    return (
        Method("Annotators", {"ODS": f, "OIS": f, "recall": recall, "precision": precision}) if counts.any() else None
    )


def _summary(source: Path) -> Path | None:
    """The toolbox's file, if the source is published figures and not maps."""
    if source.is_file():
        return source
    return source / SUMMARY if any(source.glob("eval_bdry*.txt")) and not list_files(source, EDGE_SUFFIXES) else None


def _score(name: str, maps: SavedEdges, protocol: EdgeProtocol, workers: int | None) -> tuple[Method, np.ndarray]:
    """The method, and its curve as `curve` gives it."""
    measured = {image: own for image, (own,) in maps.measure(protocol, workers, name).items()}
    counts = np.stack([own.counts for own in measured.values()])
    crispness = np.array([own.crispness for own in measured.values()])
    repeats = resamples(len(counts)).astype(np.float64)
    sums = (
        np.tensordot(repeats, part, 1) for part in (counts, best_candidates(counts[:, 1:]), crispness / len(counts))
    )
    resampled = [scores_of_sums(total, best) | {"crispness": crisp} for total, best, crisp in zip(*sums, strict=True)]

    # Single images are judged and drawn at the threshold of the ODS, which is the one that a user would apply.
    level = round(best_point(counts.sum(axis=0))[0] * counts.shape[1])
    at_level = counts[:, level]
    own_f = np.where(at_level.any(axis=1), rates(at_level)[:, -1], 1)  # with no edges, a blank map is right

    def draw(image: str, photo: np.ndarray | None) -> Pictures:
        edges, planes = maps.read(image), maps.labels[image].edges()
        errors = edge_errors(edges, planes, protocol.levels()[level - 1] / 255, protocol, photo)
        # The more annotators drew a line, the darker it is.
        drawn = to_bytes(np.sqrt(protocol.chosen(planes).mean(axis=0, dtype=np.float32)))
        return Pictures(255 - widen(drawn), 255 - to_bytes(edges), errors)

    scores = edge_scores(counts) | {"crispness": float(crispness.mean())}
    images = dict(zip(measured, own_f.tolist(), strict=True))
    return Method(name, scores, resampled, images, draw), curve(counts.sum(axis=0))
