"""`mmseg-ext data`: download a dataset, or check a config's data or a labelled folder."""

import argparse
import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from .label_options import add_label_arguments, label_options


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("data", help="download a dataset, or check labelled images")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name in ("bsds500", "duts"):
        fetch = actions.add_parser(name, help=f"download and unpack {name.upper()}")
        fetch.add_argument("--url", help="a mirror: a folder with the official archives, or one archive")
        fetch.add_argument("--root", type=Path, help="where to unpack (default: $MMSEG_EXT_DATA, or data/)")
        fetch.set_defaults(run=run_download, dataset=name)
    check = actions.add_parser("check", help="read every image and label, and draw some samples")
    check.add_argument("config", type=Path, metavar="DATA", help="a config, a labelled folder, or an annotation file")
    check.add_argument(
        "--task", choices=("mask", "edges"), default="mask", help="how to read DATA that is no config (default: mask)"
    )
    check.add_argument("-o", "--out", type=Path, help="the sheet (default: work_dirs/<DATA>/samples.png)")
    check.add_argument("--samples", type=int, default=4, help="how many to draw from each dataset (default: 4)")
    check.add_argument("--quick", action="store_true", help="check names and sizes, without decoding every file")
    check.add_argument("--cfg-options", nargs="+", default=[], metavar="KEY=VALUE", help="as for tools/train.py")
    add_label_arguments(check)
    check.set_defaults(run=run_check)


def run_download(args: argparse.Namespace) -> None:
    from ..io.files import data_root
    from ..io.sources import fetch_dataset

    for folder in fetch_dataset(args.dataset, args.root or data_root(), args.url):
        print(f"Ready: {folder}")


def run_check(args: argparse.Namespace) -> None:
    if args.samples < 1:
        raise InputError(f"--samples {args.samples} would draw nothing: give 1 or more.")
    from ..datasets.checking import check_dataset
    from ..datasets.contact_sheet import contact_sheet
    from ..io.images import write_image

    sections = {}
    for name, settings in _datasets(args).items():
        count, sections[name] = check_dataset(name, settings, args.samples, args.quick)
        print(f"{name}: {count} images, {'paired' if args.quick else 'paired and decoded'}")
    out = args.out or Path("work_dirs", args.config.resolve().stem, "samples.png")
    write_image(out, contact_sheet(sections))
    print(f"Contact sheet: {out}")


def _datasets(args: argparse.Namespace) -> dict[str, dict]:
    """The settings of each dataset to check, by name."""
    path, options = args.config, label_options(args)
    if not path.exists():
        raise InputError(f"{path} is missing: name a config, a labelled folder or an annotation file.")
    if (config := _config(path, args.cfg_options)) is not None:
        if options["classes"] or options["label_values"] != "auto" or options["unlabelled"] != "auto":
            raise InputError(f"{path} says how its labels are read: change that with --cfg-options.")
        loaders = {name: config.get(f"{name}_dataloader") for name in ("train", "val", "test")}
        if any(loaders.values()):
            return {name: loader["dataset"] for name, loader in loaders.items() if loader}
        raise InputError(f"{path} has no train, val or test dataloader: name a config with a dataset.")
    source = str(path.absolute())
    dataset: dict[str, Any] = dict(type="MaskDataset", sets=[source])
    if args.task == "edges":
        dataset = dict(type="EdgeFolderDataset", data_root=source)
    steps = ("LoadImage", "LoadEdgeLabels" if args.task == "edges" else "LoadMask", "PackInputs")
    return {args.task: dict(dataset, pipeline=[dict(type=step) for step in steps], **options)}


def _config(path: Path, overrides: list[str]) -> Any:
    """None for labels, which may be JSON or YAML just as a config may."""
    from mmengine import Config, DictAction

    if not path.is_file() or path.suffix not in (".py", ".json", ".yaml", ".yml"):
        return None
    if path.suffix != ".py" and not re.search(rb"_dataloader|_base_\W", path.read_bytes()):
        return None
    if malformed := [override for override in overrides if "=" not in override]:
        raise InputError(f"--cfg-options {malformed[0]} has no value: write KEY=VALUE.")
    parsed = argparse.Namespace()
    DictAction([], "options")(argparse.ArgumentParser(), parsed, overrides)
    config = Config.fromfile(str(path))
    config.merge_from_dict(parsed.options)
    return config
