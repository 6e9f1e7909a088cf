"""`mmseg-ext finetune`."""

import argparse
import sys
from pathlib import Path

from ..shipped import FINETUNING_DEFAULTS
from .label_options import add_label_arguments, label_options
from .model_options import add_model_arguments

_TASKS = dict(mask="masks of objects, cracks or defects", edges="edge maps, or the outlines of shapes")


def add_parser(commands: argparse._SubParsersAction) -> None:
    group = commands.add_parser("finetune", help="train a model on your own labels, and test it")
    tasks = group.add_subparsers(required=True, metavar="TASK")
    for task, what in _TASKS.items():
        parser = tasks.add_parser(
            task,
            help=f"learn {what}",
            description=f"Learn {what}. Ends with RUN/model.safetensors and a report. Run it again to resume.",
        )
        parser.add_argument("data", metavar="DATA", type=Path, help="a folder, or a COCO, CVAT or YOLO file")
        parser.add_argument("-o", "--out", metavar="RUN", type=Path, required=True, help="the run's folder")
        length = parser.add_mutually_exclusive_group()
        length.add_argument("--minutes", metavar="M", type=float, help="the time to take (default: 10)")
        length.add_argument("--steps", metavar="N", type=int, help="the training steps, in place of a time")
        parser.add_argument(
            "--val", metavar="DATA", type=Path, help="images that choose the checkpoint (default: a part of DATA)"
        )
        parser.add_argument(
            "--test", metavar="DATA", type=Path, help="images for the report alone (default: the validation images)"
        )
        add_label_arguments(parser)
        add_model_arguments(parser, task, FINETUNING_DEFAULTS)
        parser.set_defaults(run=run, task=task)


def run(args: argparse.Namespace) -> None:
    from ..apis.finetune import finetune
    from ..engine.memory import keep_freed_memory
    from ..engine.stock_tools import one_line
    from ..errors import InputError

    keep_freed_memory()
    options = {key: getattr(args, key) for key in ("minutes", "steps", "val", "test")} | label_options(args)
    try:
        print(
            finetune(
                args.task, args.data, args.out, model=args.model or args.config, weights=args.checkpoint, **options
            )
        )
    except InputError as error:
        raise InputError(one_line(error)) from None
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from the last checkpoint.", file=sys.stderr)
        raise
