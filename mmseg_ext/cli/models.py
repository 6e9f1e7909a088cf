"""`mmseg-ext models`."""

import argparse
from collections.abc import Iterator, Mapping
from typing import Any

from ..shipped import DEFAULTS, ZOO


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("models", help="list the shipped models, or download their backbones")
    parser.add_argument(
        "--download",
        nargs="*",
        metavar="NAME",
        help="fetch the backbones and depth models of these models, configs or checkpoints, for offline use "
        "(default: of all shipped models)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.download is not None:
        for name in args.download or ZOO:
            print(f"{name}: {', '.join(_download(name)) or 'nothing to download'}")
        return
    from prettytable import PrettyTable

    table = PrettyTable(["model", "command", "what it finds", "backbone", "scores"], align="l")
    for name, model in ZOO.items():
        label = f"{name} (default)" if name in DEFAULTS.values() else name
        scores = "\n".join(f"{score} {value:.3f}" for score, value in model.scores.items())
        table.add_row([label, model.task, model.summary, "\n".join(model.backbones) or "built in", scores])
    print(table)
    print("A backbone is downloaded on first use, or ahead with `mmseg-ext models --download [NAME]`.")


def _download(name: str) -> Iterator[str]:
    from ..apis.zoo import find_model, is_checkpoint, read_config
    from ..datasets.monocular import DEFAULT_MODEL, MonocularDepth
    from ..engine.settings import prediction_steps
    from ..io.weights import find_model_folder, find_weights

    config = find_model(name, None).config if is_checkpoint(name) else read_config(name)
    for backbone in _backbones(config.model.get("backbone", {})):
        find = find_model_folder if backbone["type"] == "PretrainedBackbone" else find_weights
        yield str(find(backbone["weights"]))
    for step in prediction_steps(config) or ():
        if step["type"] == "AddDepthChannel" and step.get("source", "monocular") == "monocular":
            MonocularDepth(depth_model := step.get("model", DEFAULT_MODEL)).download()
            yield depth_model


def _backbones(config: Mapping) -> list[Any]:
    nested = [backbone for inner in config.get("backbones", ()) for backbone in _backbones(inner)]
    return [config] if config.get("weights", "random") != "random" else nested
