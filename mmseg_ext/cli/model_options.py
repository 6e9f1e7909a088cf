"""The options that choose a model and its hardware."""

import argparse

from ..shipped import DEFAULTS, ZOO


def add_model_arguments(
    parser: argparse.ArgumentParser, task: str | None = None, defaults: dict[str, str] = DEFAULTS
) -> None:
    """With no `task`, any segmentor will do."""
    group = parser.add_argument_group("model")
    choice = group.add_mutually_exclusive_group()
    names = [name for name, model in ZOO.items() if model.task in ([task] if task else DEFAULTS)]
    default = f" (default: {defaults[task]})" if task else ""
    choice.add_argument("--model", choices=names, help=f"a shipped model{default}")
    choice.add_argument("--config", metavar="C", help="a config file of your own, or one of the package's")
    group.add_argument("--checkpoint", metavar="K", help="trained weights, as a file or URL; ours need no --config")


def add_device_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("hardware")
    group.add_argument("--device", help="such as cpu, cuda:1 or mps (default: a GPU if there is one)")
    group.add_argument(
        "--precision",
        choices=("full", "reduced"),
        help="reduced is bfloat16 or int8, if the hardware has one (default: the model's)",
    )


def model_arguments(args: argparse.Namespace) -> dict:
    return dict(model=args.model or args.config, weights=args.checkpoint, device=args.device, precision=args.precision)
