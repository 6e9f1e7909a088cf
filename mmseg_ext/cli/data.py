"""`mmseg-ext data`: download a dataset, or check the data of a config."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from mmengine import Config, DictAction
from mmengine.dataset import RepeatDataset
from mmengine.registry import init_default_scope
from mmseg.registry import DATASETS
from tqdm import tqdm

from ..datasets.contact_sheet import contact_sheet
from ..datasets.sources import SOURCES, fetch_dataset
from ..errors import InputError
from ..io.files import data_root
from ..io.images import write_image
from ..io.pairing import name_some


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("data", help="download a dataset, or check a config's data")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name in SOURCES:
        fetch = actions.add_parser(name, help=f"download and unpack {name.upper()}")
        fetch.add_argument("--url", help="a mirror: a folder with the official archives, or one archive")
        fetch.add_argument("--root", type=Path, help="where to unpack (default: $MMSEG_EXT_DATA, or data/)")
        fetch.set_defaults(run=run_download, dataset=name)
    check = actions.add_parser("check", help="check a config's datasets and draw samples as the model sees them")
    check.add_argument("config", type=Path)
    check.add_argument("-o", "--out", type=Path, help="the sheet (default: work_dirs/<config>/samples.png)")
    check.add_argument("--samples", type=int, default=4, help="how many to draw from each dataset (default: 4)")
    check.add_argument("--quick", action="store_true", help="check names and sizes, without decoding every file")
    check.add_argument("--cfg-options", nargs="+", action=DictAction, default={}, help="as for tools/train.py")
    check.set_defaults(run=run_check)


def run_download(args: argparse.Namespace) -> None:
    for folder in fetch_dataset(args.dataset, args.root or data_root(), args.url):
        print(f"Ready: {folder}")


def run_check(args: argparse.Namespace) -> None:
    if args.samples < 1:
        raise InputError(f"--samples {args.samples} would draw nothing: give 1 or more.")
    if args.config.suffix not in (".py", ".json", ".yaml", ".yml") or not args.config.is_file():
        raise InputError(f"{args.config} is not a config: name a file such as configs/sauge/sauge_vitb_bsds.py.")
    config = Config.fromfile(str(args.config))
    config.merge_from_dict(args.cfg_options)
    init_default_scope("mmseg")
    np.random.seed(0)
    sections = {}
    for name in ("train", "val", "test"):
        if loader := config.get(f"{name}_dataloader"):
            sections[name] = _check_dataset(name, DATASETS.build(loader["dataset"]), args.samples, args.quick)
    if not sections:
        raise InputError(f"{args.config} has no train, val or test dataloader: name a config with a dataset.")
    out = args.out or Path("work_dirs", args.config.stem, "samples.png")
    write_image(out, contact_sheet(sections))
    print(f"Contact sheet: {out}")


def _check_dataset(name: str, dataset: Any, samples: int, quick: bool) -> list[dict[str, Any]]:
    """Run the pipeline on every sample, or only on those to show, and return the latter."""
    dataset = dataset.dataset if isinstance(dataset, RepeatDataset) else dataset
    if len(dataset) == 0:
        raise InputError(f"The {name} dataset is empty: check its data_root and indices.")
    to_show = sorted(set(np.linspace(0, len(dataset) - 1, samples, dtype=int).tolist()))
    shown, faults = [], []
    for index in tqdm(to_show if quick else range(len(dataset)), desc=name, unit="image", disable=None):
        try:
            sample = dataset[index]
        except InputError as error:
            faults.append(error)
        else:
            shown += [sample] if index in to_show else []
    if faults:
        raise InputError(f"{len(faults)} {name} sample(s) cannot be read: {name_some(faults)}")
    print(f"{name}: {len(dataset)} images, {'paired' if quick else 'paired and decoded'}")
    return shown
