"""The `mmseg-ext` command. Each command's module has `add_parser`, which sets `run` on its arguments."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence

from ..errors import InputError
from . import app, data, depth, edges, export, mask, models, publish, score_edges, score_masks


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mmseg-ext", description="Edges and cut-outs from pictures.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (edges, mask, models, app, export, publish, data, depth):
        command.add_parser(commands)
    score = commands.add_parser("score", help="score any model's saved predictions")
    tasks = score.add_subparsers(required=True, metavar="TASK")
    for task in (score_edges, score_masks):
        task.add_parser(tasks)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # Otherwise the collector searches all of torch's and transformers' objects, soon and again at exit.
    gc.freeze()
    atexit.register(gc.freeze)
    args = build_parser().parse_args(argv)
    try:
        return args.run(args) or 0
    except (InputError, OSError) as error:
        print(f"mmseg-ext: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
