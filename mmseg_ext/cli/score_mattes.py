"""`mmseg-ext score mattes`."""

import argparse
import json
from pathlib import Path

from .scoring import add_common_arguments, add_score_arguments


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("mattes", help="SAD, MSE, MAE and gradient error of alpha mattes or cut-outs")
    add_score_arguments(parser)
    parser.add_argument("--trimaps", type=Path, metavar="DIR", help="score only where these are grey")
    add_common_arguments(parser, labels=False)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.mattes import score_matte_folder
    from ..evaluation.tables import text_table

    scores = score_matte_folder(args.pred_dir, args.label_dir, args.trimaps, args.csv, args.workers)
    region = "unknown band" if args.trimaps else "whole image"
    print(json.dumps(scores) if args.json else text_table({region: scores}, list(scores)))
