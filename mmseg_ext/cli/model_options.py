"""The options that choose a model and its hardware."""

import argparse

from ..apis.zoo import DEFAULTS, ZOO
from ..models.inference import PRECISIONS


def add_model_arguments(parser: argparse.ArgumentParser, task: str | None = None) -> None:
    """With no `task`, any model will do and one must be named."""
    group = parser.add_argument_group("model")
    choice = group.add_mutually_exclusive_group(required=task is None)
    names = [name for name, model in ZOO.items() if task in (None, model.task)]
    default = f" (default: {DEFAULTS[task]})" if task else ""
    choice.add_argument("--model", choices=names, help=f"a shipped model{default}")
    choice.add_argument("--config", metavar="C", help="a config file of your own, or one of the package's")
    group.add_argument("--checkpoint", metavar="K", help="the weights for --config: a file or URL")


def add_device_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("hardware")
    group.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    group.add_argument(
        "--precision",
        choices=PRECISIONS,
        help="reduced is bfloat16 or int8, if the hardware has one (default: the model's)",
    )


def model_arguments(args: argparse.Namespace) -> dict:
    return dict(model=args.model or args.config, weights=args.checkpoint, device=args.device, precision=args.precision)
