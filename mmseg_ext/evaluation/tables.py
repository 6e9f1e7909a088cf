"""Scores as a table for the terminal, and as CSV."""

import csv
from collections.abc import Iterable, Mapping, Sequence

from prettytable import PrettyTable

from ..io.files import StrPath, atomic_path


def text_table(rows: Mapping[str, Mapping[str, float]], columns: Sequence[str], title: str = "") -> str:
    table = PrettyTable([title, *columns])
    table.align[title] = "l"
    table.add_rows([[name, *(f"{scores[key]:.4f}" for key in columns)] for name, scores in rows.items()])
    return table.get_string()


def flatten(rows: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """The scores as `<row>/<key>`, or as `<key>` in the row with no name."""
    return {f"{name}/{key}" if name else key: value for name, row in rows.items() for key, value in row.items()}


def write_csv(path: StrPath, rows: Sequence[Mapping[str, object]]) -> None:
    """A header of the rows' keys, and the rows."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows([_inert(keys), *(_inert(map(row.get, keys)) for row in rows)])


def _inert(cells: Iterable[object]) -> list[object]:
    """Keep spreadsheets from running a text as a formula."""
    return [f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell for cell in cells]
