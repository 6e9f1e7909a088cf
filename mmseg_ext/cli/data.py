"""`mmseg-ext data`: download a dataset, or check the data of a config."""

import argparse
from pathlib import Path

from ..errors import InputError


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("data", help="download a dataset, or check a config's data")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name in ("bsds500", "duts"):
        fetch = actions.add_parser(name, help=f"download and unpack {name.upper()}")
        fetch.add_argument("--url", help="a mirror: a folder with the official archives, or one archive")
        fetch.add_argument("--root", type=Path, help="where to unpack (default: $MMSEG_EXT_DATA, or data/)")
        fetch.set_defaults(run=run_download, dataset=name)
    check = actions.add_parser("check", help="check a config's datasets and draw samples as the model sees them")
    check.add_argument("config", type=Path)
    check.add_argument("-o", "--out", type=Path, help="the sheet (default: work_dirs/<config>/samples.png)")
    check.add_argument("--samples", type=int, default=4, help="how many to draw from each dataset (default: 4)")
    check.add_argument("--quick", action="store_true", help="check names and sizes, without decoding every file")
    check.add_argument("--cfg-options", nargs="+", default=[], metavar="KEY=VALUE", help="as for tools/train.py")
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
    for name, settings in _config_datasets(args.config, args.cfg_options).items():
        count, sections[name] = check_dataset(name, settings, args.samples, args.quick)
        print(f"{name}: {count} images, {'paired' if args.quick else 'paired and decoded'}")
    out = args.out or Path("work_dirs", args.config.stem, "samples.png")
    write_image(out, contact_sheet(sections))
    print(f"Contact sheet: {out}")


def _config_datasets(path: Path, overrides: list[str]) -> dict[str, dict]:
    from mmengine import Config, DictAction

    if path.suffix not in (".py", ".json", ".yaml", ".yml") or not path.is_file():
        raise InputError(f"{path} is not a config: name a file such as configs/sauge/sauge_vitb_bsds.py.")
    if malformed := [override for override in overrides if "=" not in override]:
        raise InputError(f"--cfg-options {malformed[0]} has no value: write KEY=VALUE.")
    parsed = argparse.Namespace()
    DictAction([], "options")(argparse.ArgumentParser(), parsed, overrides)
    config = Config.fromfile(str(path))
    config.merge_from_dict(parsed.options)
    loaders = {name: config.get(f"{name}_dataloader") for name in ("train", "val", "test")}
    if not any(loaders.values()):
        raise InputError(f"{path} has no train, val or test dataloader: name a config with a dataset.")
    return {name: loader["dataset"] for name, loader in loaders.items() if loader}
