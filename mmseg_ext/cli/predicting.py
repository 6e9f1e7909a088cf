"""What the commands that run a model share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ..apis.batch import Batch, Output
from ..apis.inferencers import Inferencer
from .model_options import add_device_arguments, add_model_arguments


def add_file_arguments(parser: argparse.ArgumentParser, task: str) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="pictures, videos or folders of them")
    parser.add_argument("-o", "--out", type=Path, required=True, metavar="OUT_DIR", help="the folder to write to")
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="redo finished outputs and replace other files in the way (default: resume); inputs are always kept",
    )
    add_model_arguments(parser, task)
    add_device_arguments(parser)


def run_batch(
    args: argparse.Namespace, inferencer: Inferencer, outputs: Sequence[Output], depth: Path | None = None
) -> int:
    batch = Batch(inferencer, outputs, args.out, depth, args.overwrite)
    batch.run(args.inputs)
    counts = {f"written to {args.out}": batch.written, "up to date": batch.up_to_date, "failed": batch.failed}
    print(", ".join(f"{len(inputs)} {outcome}" for outcome, inputs in counts.items() if inputs))
    return 1 if batch.failed else 0
