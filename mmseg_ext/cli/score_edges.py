"""`mmseg-ext score edges`."""

import argparse
import sys
from pathlib import Path

from ..evaluation.edges import EdgeProtocol, score_edge_folder
from .scoring import add_score_arguments, print_scores


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("edges", help="ODS, OIS and AP of edge maps, saved as pictures or .mat files")
    add_score_arguments(parser)
    parser.add_argument("--no-nms", action="store_true", help="skip non-maximum suppression")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=EdgeProtocol.tolerance,
        metavar="T",
        help="matching distance as a share of the diagonal (default: %(default)s; NYUDv2 uses 0.011)",
    )
    parser.add_argument(
        "--thresholds", type=int, default=EdgeProtocol.thresholds, metavar="N", help="default: %(default)s"
    )
    parser.add_argument(
        "--granularities",
        type=int,
        choices=(3, 11),
        default=0,
        help="also score the subfolders alpha_0.0 to alpha_1.0, and the M = 3 and M = 11 upper bounds",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write eval_bdry*.txt and pr_curve.pdf here")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    protocol = EdgeProtocol(args.tolerance, args.thresholds, nms=not args.no_nms)
    scores = score_edge_folder(args.pred_dir, args.label_dir, protocol, args.granularities, args.out, args.workers)
    print_scores(scores, args.json)
    if scores["AP"] == 0 < scores["ODS"]:
        print("AP is 0 because binary maps give one point and no curve: compare them by ODS.", file=sys.stderr)
