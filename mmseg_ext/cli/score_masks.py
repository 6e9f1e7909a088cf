"""`mmseg-ext score masks`."""

import argparse
import json
from pathlib import Path

from .scoring import add_common_arguments, add_mask_arguments, add_score_arguments, common_options


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("masks", help="S-, F- and E-measure, MAE, Dice, IoU and boundary F of masks")
    add_score_arguments(parser)
    add_mask_arguments(parser)
    parser.add_argument("--plots", type=Path, metavar="DIR", help="draw the precision-recall, F and E curves here")
    add_common_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.masks import score_mask_folder
    from ..evaluation.masks.report import mask_tables
    from ..evaluation.masks.scores import SALIENCY_KEYS

    scores = score_mask_folder(
        args.pred_dir, args.label_dir, args.csv, args.plots, threshold=args.threshold, **common_options(args)
    )
    print(json.dumps(scores) if args.json else mask_tables({"score": scores}, SALIENCY_KEYS, args.threshold))
