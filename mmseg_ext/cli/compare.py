"""`mmseg-ext compare`."""

import argparse
from pathlib import Path
from typing import Any

from ..errors import InputError
from .scoring import add_common_arguments, add_edge_arguments, add_mask_arguments, common_options, edge_protocol


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("compare", help="plots, tables and pictures of several methods' saved predictions")
    tasks = parser.add_subparsers(required=True, metavar="TASK")
    for task, add_arguments, run, sources in (
        ("edges", add_edge_arguments, run_edges, "edge maps, or of the Berkeley toolbox's eval_bdry*.txt"),
        ("masks", add_mask_arguments, run_masks, "masks or cut-outs"),
    ):
        own = tasks.add_parser(task, help=f"compare folders of {sources}")
        own.add_argument(
            "label_dir", metavar="LABEL_DIR", type=Path, help="the labels: a folder, or a COCO or CVAT file"
        )
        own.add_argument("methods", metavar="NAME=PRED_DIR", nargs="+", help=f"a method and its folder of {sources}")
        own.add_argument("-o", "--out", type=Path, required=True, metavar="OUT", help="the folder to write to")
        own.add_argument("--columns", nargs="+", default=[], metavar="SCORE", help="the scores in the tables")
        own.add_argument("--images", type=Path, metavar="DIR", help="the photos, for a grid of pictures")
        own.add_argument("--show", nargs="+", default=[], metavar="IMAGE", help="the grid's images, by name")
        own.add_argument(
            "--rows", type=int, default=6, metavar="N", help="images in each sheet of pictures (default: %(default)s)"
        )
        add_arguments(own)
        add_common_arguments(own)
        own.set_defaults(run=run)


def run_edges(args: argparse.Namespace) -> None:
    from ..evaluation.compare import compare_edges

    text = compare_edges(*_inputs(args), edge_protocol(args), polarity=args.polarity, **common_options(args))
    print(f"{text}\nThe report is in {args.out}")


def run_masks(args: argparse.Namespace) -> None:
    from ..evaluation.compare import compare_masks

    print(f"{compare_masks(*_inputs(args), args.threshold, **common_options(args))}\nThe report is in {args.out}")


def _inputs(args: argparse.Namespace) -> tuple[Path, dict[str, Path], Any]:
    from ..evaluation.compare import Report

    sources: dict[str, Path] = {}
    for name, source in map(_named, args.methods):
        if name in sources:
            raise InputError(f"Two methods are called {name}: give each its own NAME=PRED_DIR.")
        sources[name] = source
    return args.label_dir, sources, Report(args.out, args.columns, args.images, args.show, args.rows)


def _named(argument: str) -> tuple[str, Path]:
    """Names and paths may both hold "=", so the split is the first that leaves a path. A bare path names itself."""
    splits = [(argument[:index].strip(), argument[index + 1 :]) for index, sign in enumerate(argument) if sign == "="]
    for name, path in (*splits, (Path(argument).absolute().name, argument)):
        # Shells do not all expand a tilde after "=".
        if name and path and (source := Path(path).expanduser() if path.startswith("~/") else Path(path)).exists():
            return name, source
    raise InputError(f"{argument} names no folder that exists: give each method as NAME=PRED_DIR.")
