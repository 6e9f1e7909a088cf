"""`mmseg-ext depth`: fill the cache of monocular depth ahead of training or testing."""

import argparse
from pathlib import Path

from ..datasets.base import resolve_root
from ..datasets.mask_layouts import find_folders, list_images
from ..datasets.monocular import DEFAULT_MODEL, MonocularDepth
from ..errors import InputError
from ..io.files import data_root
from ..io.images import IMAGE_SUFFIXES
from ..io.pairing import require_files


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "depth",
        help="estimate and cache monocular depth ahead of time",
        description="Estimate depth for each image that the cache lacks. An interrupted run resumes.",
    )
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a set such as DUTS-TR, a folder of images, or an image"
    )
    parser.add_argument("--model", default=DEFAULT_MODEL, help="hub name or folder (default: %(default)s)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    images = [image for name in args.inputs for image in _images(name)]
    depth = MonocularDepth(args.model)
    estimated = depth.prepare(images)
    print(f"{len(images)} images, {estimated} newly estimated, cached in {depth.folder}")


def _images(name: str) -> list[Path]:
    if folders := find_folders(data_root(), name):
        return list_images(folders)
    path = resolve_root(name)
    if not path.exists():
        raise InputError(f"{name} is not an image, a folder or a set under {data_root()}: check the name.")
    return [path] if path.is_file() else require_files(path, IMAGE_SUFFIXES, recursive=True)
