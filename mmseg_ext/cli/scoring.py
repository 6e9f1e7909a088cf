"""What the two `score` commands share."""

import argparse
import json
from pathlib import Path

from prettytable import PrettyTable


def add_score_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pred_dir", metavar="PRED_DIR", type=Path, help="the folder of predictions")
    parser.add_argument("label_dir", metavar="LABEL_DIR", type=Path, help="the labels, under the same names")
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of a table")
    parser.add_argument("--workers", type=int, metavar="N", help="threads (default: all usable cores)")


def print_scores(scores: dict[str, float], as_json: bool) -> None:
    """Keys such as `alpha_0.5/ODS` get a row of their own."""
    if as_json:
        print(json.dumps(scores))
        return
    columns = [key for key in scores if "/" not in key]
    prefixes = dict.fromkeys(key[: key.rfind("/") + 1] for key in scores)
    # Upper bounds consult the labels, so they stand apart from the scores of single outputs.
    for title, bounds in (("", False), ("upper bound", True)):
        table = PrettyTable([title, *columns])
        for prefix in prefixes:
            if prefix.startswith("M") == bounds:
                table.add_row([prefix[:-1] or "score", *(f"{scores[prefix + key]:.4f}" for key in columns)])
        if table.rows:
            print(table)
