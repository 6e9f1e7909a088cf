"""`mmseg-ext depth`: fill the cache of monocular depth ahead of training or testing."""

import argparse
from pathlib import Path

from ..errors import InputError


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "depth",
        help="estimate and cache monocular depth ahead of time",
        description="Estimate depth for each image that the cache lacks. An interrupted run resumes.",
    )
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a set such as DUTS-TR, a folder of images, or an image"
    )
    parser.add_argument("--model", help="hub name or folder (default: Distill-Any-Depth Large)")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument("--white-level", type=float, help="white in images of more than 8 bits, as in the dataset")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..apis.inferencers import usable_device
    from ..datasets.monocular import DEFAULT_MODEL, MonocularDepth
    from ..io.levels import white_levels

    images = [image for name in args.inputs for image in _images(name)]
    depth = MonocularDepth(args.model or DEFAULT_MODEL, usable_device(args.device))
    estimated = depth.prepare(images, white_levels(images, args.white_level))
    print(f"{len(images)} images, {estimated} newly estimated, cached in {depth.folder}")


def _images(name: str) -> list[Path]:
    from ..datasets.base import resolve_root
    from ..io.benchmarks import find_folders, list_images
    from ..io.files import data_root
    from ..io.images import IMAGE_SUFFIXES
    from ..io.pairing import require_files

    if folders := find_folders(data_root(), name):
        return list_images(folders)
    path = resolve_root(name)
    if not path.exists():
        raise InputError(f"{name} is not an image, a folder or a set under {data_root()}: check the name.")
    return [path] if path.is_file() else require_files(path, IMAGE_SUFFIXES, recursive=True)
