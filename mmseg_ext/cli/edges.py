"""`mmseg-ext edges`."""

import argparse

from ..apis import EdgeInferencer
from ..apis.batch import Output
from .model_options import model_arguments
from .predicting import add_file_arguments, run_batch


def granularity(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"must be between 0 and 1, not {text}")
    return abs(float(text))


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "edges",
        help="edge maps of pictures and videos",
        description="Write OUT_DIR/<stem>.png for each picture, bright on edges, and <stem>.mp4 for each video.",
    )
    add_file_arguments(parser, "edges")
    parser.add_argument(
        "--granularity",
        nargs="+",
        action="extend",
        type=granularity,
        metavar="G",
        help="from 0, coarse, to 1, fine; several go to OUT_DIR/alpha_<G>/ (default: the model's final map)",
    )
    parser.add_argument("--thin", action="store_true", help="lines one pixel wide")
    parser.add_argument("--invert", action="store_true", help="dark lines on white")
    detail = parser.add_mutually_exclusive_group()
    detail.add_argument(
        "--resolution", type=int, metavar="N", help="work on at most N x N pixels' worth (default: the model's)"
    )
    detail.add_argument("--tiles", action="store_true", help="work at full size in seamless tiles: detailed, and slow")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    levels = dict.fromkeys(args.granularity or [None])
    outputs = [
        Output(
            "to_image",
            dict(granularity=level, thin=args.thin, invert=args.invert),
            f"alpha_{level}" if len(levels) > 1 else "",
        )
        for level in levels
    ]
    inferencer = EdgeInferencer(**model_arguments(args), resolution=args.resolution, tiles=args.tiles)
    return run_batch(args, inferencer, outputs)
