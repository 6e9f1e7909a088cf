"""The options that say how labels are to be read."""

import argparse
from typing import Any


def add_label_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("labels")
    group.add_argument(
        "--classes",
        nargs="+",
        default=[],
        metavar="CLASS",
        help="the classes that count as the object, by name, number or #rrggbb (default: all)",
    )
    group.add_argument(
        "--label-values",
        default="auto",
        metavar="KIND",
        help="what label pictures hold, where they do not show it: soft, classes, classes-void or alpha for masks; "
        "also bright or dark for edges",
    )
    group.add_argument(
        "--unlabelled",
        default="auto",
        choices=("auto", "empty", "skip", "refuse"),
        help="what becomes of an image with no label (default: as the labels' format has it)",
    )


def label_options(args: argparse.Namespace) -> dict[str, Any]:
    """Arguments for a dataset, or for `io.label_sets.LabelOptions`."""
    return dict(classes=list(args.classes), label_values=args.label_values, unlabelled=args.unlabelled)
