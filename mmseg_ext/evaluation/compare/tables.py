"""The table of scores, and the table of differences between methods."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from ...io.files import atomic_path
from ..tables import write_csv
from .markup import DOWN, MINUS, MISSING, PUBLISHED, UP, Bold, Table
from .methods import RESAMPLES, Method, difference

LOWER_IS_BETTER = ("MAE",)


def write_scores(
    stem: Path, methods: Sequence[Method], columns: Sequence[str], caption: str, annotators: Method | None
) -> Table:
    """`annotators` heads the table, but does not compete for the best."""
    rows = [[method.name + ("" if method.images else PUBLISHED)] for method in methods]
    for key in columns:
        shown = [_figure(method, key) for method in methods]
        # By the figures that the reader sees, so that equal ones are both bold.
        best = (min if key in LOWER_IS_BETTER else max)(set(shown) - {MISSING}, key=float, default=None)
        for row, figure in zip(rows, shown, strict=True):
            row.append(Bold(figure) if figure == best and len(methods) > 1 else figure)
    notes = [f"{caption} The best of each column is in bold."]
    if not all(method.images for method in methods):
        notes.append(f"{PUBLISHED} As published, not scored here.")
    if annotators:
        rows.insert(0, [annotators.name, *(_figure(annotators, key) for key in columns)])
        notes.append(f"{annotators.name}: each one's drawing against those of the others.")
    records = [
        {"method": method.name, **{key: method.scores.get(key) for key in columns}}
        for method in filter(None, (annotators, *methods))
    ]
    return _write(stem, Table(["Method", *map(_heading, columns)], rows, notes), records)


def write_differences(stem: Path, methods: Sequence[Method], columns: Sequence[str]) -> Table | None:
    """For each two methods that were scored here. Returns the rows of the first, if there are images to resample."""
    rows, records = [], []
    for first, second in combinations([method for method in methods if len(method.images) > 1], 2):
        for key in (key for key in columns if key in first.scores and key in second.scores):
            gap, low, high = difference(first, second, key)
            figure, interval = (text.replace("-", MINUS) for text in (f"{gap:+.4f}", f"{low:+.4f} to {high:+.4f}"))
            figure = figure if low <= 0 <= high else Bold(figure)
            rows.append([f"{first.name} {MINUS} {second.name}", _heading(key), figure, interval])
            records.append(dict(first=first.name, second=second.name, score=key, difference=gap, low=low, high=high))
    if not rows:
        return None
    note = f"From {RESAMPLES} paired resamples of the images. Differences whose interval leaves out 0 are in bold."
    table = _write(stem, Table(["Methods", "Score", "Difference", "95% interval"], rows, [note]), records)
    return Table(table.header, rows[: [record["first"] for record in records].count(records[0]["first"])])


def _figure(method: Method, key: str) -> str:
    return f"{method.scores[key]:.3f}" if key in method.scores else MISSING


def _heading(key: str) -> str:
    return f"{key} {DOWN if key in LOWER_IS_BETTER else UP}"


def _write(stem: Path, table: Table, records: list[dict]) -> Table:
    for suffix, text in ((".md", table.markdown()), (".tex", table.latex())):
        with atomic_path(stem.with_suffix(suffix)) as partial:
            partial.write_text(text, encoding="utf-8", errors="replace")
    write_csv(stem.with_suffix(".csv"), records)
    return table
