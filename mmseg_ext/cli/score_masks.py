"""`mmseg-ext score masks`."""

import argparse
from pathlib import Path

from ..evaluation.masks import score_mask_folder
from .scoring import add_score_arguments, print_scores


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("masks", help="S-, F- and E-measure, MAE and IoU of saved masks")
    add_score_arguments(parser)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write each image's scores here")
    parser.add_argument("--plots", type=Path, metavar="DIR", help="draw the precision-recall, F and E curves here")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    print_scores(score_mask_folder(args.pred_dir, args.label_dir, args.csv, args.plots, args.workers), args.json)
