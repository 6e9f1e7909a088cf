"""`mmseg-ext mask`."""

import argparse
from pathlib import Path

from ..apis import MaskInferencer
from ..apis.batch import Output
from .model_options import model_arguments
from .predicting import add_file_arguments, run_batch


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "mask",
        help="masks or cut-outs of the main object",
        description="Write OUT_DIR/<stem>.png for each picture, bright on the object, and <stem>.mp4 for each video.",
    )
    add_file_arguments(parser, "mask")
    parser.add_argument(
        "--cutout", action="store_true", help="write the object on a transparent ground (videos: <stem>.mov)"
    )
    parser.add_argument(
        "--depth", type=Path, metavar="DIR", help="depth maps under the pictures' names, for a sensor-depth model"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    output = Output("cutout" if args.cutout else "to_image", {})
    return run_batch(args, MaskInferencer(**model_arguments(args)), [output], args.depth)
