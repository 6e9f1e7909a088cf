"""Where each salient or camouflaged object set keeps its files, as downloaded or as repackaged."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .images import IMAGE_SUFFIXES
from .pairing import require_files, without_noncam

IMAGE_FOLDERS = ("images", "image", "imgs", "img", "im", "RGB", "{}-Image")
MASK_FOLDERS = (
    "masks", "mask", "GT", "GT_Object", "ground_truth_mask", "pixelwiseGT-new-PNG", "labels", "{}-Mask",
)  # fmt: skip
DEPTH_FOLDERS = ("depth", "depths")


class Layout(NamedTuple):
    #: Other names of a folder that holds this set alone, in sub-folders with any of the usual names.
    aliases: tuple[str, ...] = ()
    #: The image and mask folders of downloads that follow no such pattern.
    pairs: tuple[tuple[str, str], ...] = ()
    #: For a test split whose folder may bear the whole set's name, its published number of images.
    test_size: int | None = None


class Folders(NamedTuple):
    images: Path
    masks: Path
    depth: Path | None


LAYOUTS = {
    "DUTS-TR": Layout(("DUTS/DUTS-TR",)),
    "DUTS-TE": Layout(("DUTS/DUTS-TE",)),
    "HRSOD-TR": Layout(
        ("TR-HRSOD",),
        tuple(
            (f"{home}/HRSOD_train", f"{home}/HRSOD_train_mask")
            for home in ("HRSOD_release", "HRSOD/HRSOD_release", "HRSOD")
        ),
    ),
    "UHRSD-TR": Layout(("UHRSD_TR", "UHRSD_TR_2K", "UHRSD/UHRSD_TR", "UHRSD/UHRSD_TR_2K", "TR-UHRSD")),
    "DUT-OMRON": Layout(("DUTOMRON",), (("DUT-OMRON-image", "pixelwiseGT-new-PNG"),)),
    "ECSSD": Layout(),
    "HKU-IS": Layout(),
    "PASCAL-S": Layout(
        pairs=(
            ("PASCAL-S/datasets/imgs/pascal", "PASCAL-S/datasets/masks/pascal"),
            ("PASCAL-S/Imgs", "PASCAL-S/Imgs"),
        )
    ),
    "NJU2K-TR": Layout(("NJU2K/train", "NJU2K_train")),
    "NJU2K-TE": Layout(("NJU2K/test", "NJU2K_test", "NJU2K"), test_size=500),
    "NLPR-TR": Layout(("NLPR/train", "NLPR_train")),
    "NLPR-TE": Layout(("NLPR/test", "NLPR_test", "NLPR"), test_size=300),
    "SIP": Layout(),
    "STERE": Layout(),
    "CAMO-TR": Layout(("CAMO/Train", "TR-CAMO"), (("CAMO/Images/Train", "CAMO/GT"),)),
    "CAMO-TE": Layout(("CAMO/Test", "TE-CAMO", "CAMO"), (("CAMO/Images/Test", "CAMO/GT"),), test_size=250),
    "COD10K-TR": Layout(("COD10K/Train", "COD10K-v3/Train", "TR-COD10K")),
    "COD10K-TE": Layout(("COD10K/Test", "COD10K-v3/Test", "TE-COD10K", "COD10K"), test_size=2026),
    "CHAMELEON": Layout(),
    "NC4K": Layout(),
}


def find_folders(root: Path, name: str) -> Folders | None:
    """The folders of a set in `LAYOUTS`, or of any other folder, under `root` or as typed; None if it is absent."""
    layout = LAYOUTS.get(name, Layout())
    if name in LAYOUTS:
        homes = [_descend(root, alias) for alias in (name, *layout.aliases)]
    else:
        typed = Path(name).expanduser()
        homes = [_unwrap(root / typed if (root / typed).exists() else typed)]
    for folder in filter(None, homes):
        images, masks, depth = (
            _first(folder, [name.replace("{}", folder.name) for name in names])
            for names in (IMAGE_FOLDERS, MASK_FOLDERS, DEPTH_FOLDERS)
        )
        # CAMO's Images/ holds only the folders of the two splits.
        if images and masks and not _descend(images, "Test"):
            return Folders(images, masks, depth)
    for image_path, mask_path in layout.pairs:
        if (images := _descend(root, image_path)) and (masks := _descend(root, mask_path)):
            return Folders(images, masks, None)
    return None


def is_benchmark(path: Path) -> bool:
    """Whether a folder is, or lies just within, one of the sets in `LAYOUTS`."""
    names = set()
    for name, layout in LAYOUTS.items():
        names |= {name, f"{name}-Mask", *layout.aliases, *(masks for _, masks in layout.pairs)}
    tops = {name.partition("/")[0].casefold() for name in names}
    return any(part.casefold() in tops for spelt in (path, path.resolve()) for part in spelt.parts[-4:])


def depth_folder(folder: Path) -> Path | None:
    return _first(_unwrap(folder), DEPTH_FOLDERS)


def list_images(folders: Folders) -> list[Path]:
    suffixes = (".jpg", ".jpeg") if folders.images == folders.masks else IMAGE_SUFFIXES
    return without_noncam(require_files(folders.images, suffixes))


def list_masks(folders: Folders) -> list[Path]:
    """Where a mask is there twice, as a few are in old copies of DUTS, the PNG counts."""
    files = require_files(folders.masks, (".png",) if folders.images == folders.masks else IMAGE_SUFFIXES)
    lossless = {file.stem for file in files if file.suffix.lower() == ".png"}
    return [file for file in files if file.suffix.lower() == ".png" or file.stem not in lossless]


def _first(folder: Path, names: Sequence[str]) -> Path | None:
    return next(filter(None, (_descend(folder, name) for name in names)), None)


def _descend(folder: Path, relative: str) -> Path | None:
    """Follow a relative path whatever its letters' case."""
    for part in relative.split("/"):
        matches = [path for path in folder.glob("*") if path.name.lower() == part.lower() and path.is_dir()]
        if not matches:
            return None
        folder = _unwrap(min(matches, key=lambda path: path.name != part))
    return folder


def _unwrap(folder: Path) -> Path:
    """Unpacking X.zip often gives X/X."""
    inner = folder / folder.name
    return inner if inner.is_dir() else folder
