"""`mmseg-ext score edges`."""

import argparse
import json
import sys
from pathlib import Path

from .scoring import add_common_arguments, add_edge_arguments, add_score_arguments, common_options, edge_protocol


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("edges", help="ODS, OIS, AP and crispness of edge maps")
    add_score_arguments(parser)
    add_edge_arguments(parser)
    parser.add_argument(
        "--granularities",
        type=int,
        choices=(3, 11),
        default=0,
        help="also score the subfolders alpha_0.0 to alpha_1.0, and the M = 3 and M = 11 upper bounds",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write eval_bdry*.txt and pr_curve.pdf here")
    add_common_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.edges import score_edge_folder
    from ..evaluation.edges.report import edge_tables

    scores = score_edge_folder(
        args.pred_dir,
        args.label_dir,
        edge_protocol(args),
        args.granularities,
        args.out,
        csv_path=args.csv,
        polarity=args.polarity,
        **common_options(args),
    )
    print(json.dumps(scores) if args.json else edge_tables(scores))
    if scores["AP"] == 0 < scores["ODS"]:
        print("AP is 0 because binary maps give one point and no curve: compare them by ODS.", file=sys.stderr)
