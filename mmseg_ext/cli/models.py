"""`mmseg-ext models`."""

import argparse

from prettytable import PrettyTable

from ..apis.zoo import DEFAULTS, ZOO, read_config
from ..io.weights import find_weights


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("models", help="list the shipped models, or download their backbones")
    parser.add_argument(
        "--download",
        nargs="*",
        metavar="NAME",
        help="fetch the backbones of these models or configs, for offline use (default: of all shipped models)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.download is not None:
        for name in args.download or ZOO:
            backbone = read_config(name).model.backbone.get("weights")
            print(f"{name}: {find_weights(backbone) if backbone else 'nothing to download'}")
        return
    table = PrettyTable(["model", "command", "what it finds", "backbone", "scores"], align="l")
    for name, model in ZOO.items():
        label = f"{name} (default)" if name in DEFAULTS.values() else name
        scores = "\n".join(f"{score} {value:.3f}" for score, value in model.scores.items())
        table.add_row([label, model.task, model.summary, read_config(name).model.backbone.weights, scores])
    print(table)
    print("A backbone is downloaded on first use, or ahead with `mmseg-ext models --download [NAME]`.")
