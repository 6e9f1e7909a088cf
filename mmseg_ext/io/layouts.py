"""Telling images from labels in a folder, as people lay it out and as tools export it."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from .annotations import SHAPE_SUFFIXES, read_export
from .annotations.shapes import Export
from .benchmarks import DEPTH_FOLDERS, IMAGE_FOLDERS, MASK_FOLDERS
from .images import IMAGE_SUFFIXES
from .labels import EDGE_SUFFIXES
from .mat import is_mat
from .pairing import list_files, stem_key

#: What a label's stem may add to its image's.
LABEL_TAGS = tuple(f"{joint}{tag}" for tag in ("mask", "label", "gt", "seg", "edge", "edges") for joint in "_-.")
_MASK_FOLDERS = (*MASK_FOLDERS, "label", "ground_truth", "groundTruth", "SegmentationClass", "annotations", "ann_dir")
LABEL_FOLDERS = {"masks": _MASK_FOLDERS, "edges": ("labels", "edges", "edge_maps", "boundaries", *_MASK_FOLDERS)}
_IMAGE_FOLDERS = (*IMAGE_FOLDERS, "JPEGImages", "img_dir", "photos")
_JPEG = (".jpg", ".jpeg", ".jpe", ".jfif")
_PARTS = {"train": "train(ing)?", "val": "val(id|idation)?", "test": "test(ing)?"}

#: Label pictures and `.mat` files, or shapes.
Labels = list[Path] | Export


def find_labels(source: Path, task: str, by_name: bool = False, apart_from: Path | None = None) -> Labels:
    """The labels in an annotation file, in a folder of labels, or in a folder that holds their images too.

    `apart_from` is the folder of the images, where it is known: all else in `source` is then a label.
    """
    if source.is_file():
        return _shapes_of_file(source)
    files = list_files(source, ("",), recursive=True)
    if apart_from and apart_from.is_relative_to(source):
        files = [file for file in files if not file.is_relative_to(apart_from)]
    pictures = _with_suffix(files, EDGE_SUFFIXES if task == "edges" else IMAGE_SUFFIXES)
    named = _is_named(source.resolve().name, LABEL_FOLDERS[task])
    if apart_from or (named and not _in_folders(files, source, _IMAGE_FOLDERS)):
        labels = read_export(_with_suffix(files, SHAPE_SUFFIXES)) or _tagged(pictures)
    else:
        labels = _labels_among(files, source, task, by_name)
    if labels:
        return labels
    # A folder's own files or, if it has none, those below it, such as one subfolder an annotator.
    pictures = [file for file in pictures if file.parent == source and not apart_from] or pictures
    if not pictures:
        raise InputError(f"{source} holds no label pictures, nor COCO, LabelMe, CVAT or YOLO files: check the path.")
    return prefer_mat(_beside(pictures) or pictures)


def find_images_and_labels(source: Path, task: str, by_name: bool = False) -> tuple[Path, list[Path], Labels, str]:
    """The root, the images and the labels of a folder or of an annotation file, and a note on skipped files.

    With `by_name`, shapes are preferred to pictures, which do not name their classes.
    """
    root = source
    labels: Labels | None = None
    if source.is_file():
        source = source.absolute()
        labels, root = _shapes_of_file(source), source.parent
        if _is_named(root.name, _MASK_FOLDERS) or not list_files(root, IMAGE_SUFFIXES, recursive=True):
            root = root.parent
    files = list_files(root, ("",), recursive=True)
    # A training run kept among the data holds pictures too.
    runs = [file.parent for file in files if file.name == "last_checkpoint" and file.parent != root]
    files = [file for file in files if not any(map(file.is_relative_to, runs))]
    labels = labels or _labels_among(files, root, task, by_name)
    if not labels:
        raise InputError(
            f"{source} holds no labels: put them in labels/<stem>.png or masks/<stem>.png, beside the images as "
            "<stem>_mask.png, or export them as COCO, LabelMe, CVAT or YOLO files."
        )
    taken: set[Path] = set() if isinstance(labels, Export) else set(labels)
    rest = [file for file in files if file not in taken]
    others = (*LABEL_FOLDERS["edges"], *DEPTH_FOLDERS, "SegmentationObject")
    # YOLO's and LabelMe's files may lie beside the images, in a folder of any name.
    places = (_in_folders(rest, root, _IMAGE_FOLDERS), sorted(set(rest) - set(_in_folders(rest, root, others))), rest)
    candidates = next((place for place in places if _with_suffix(place, IMAGE_SUFFIXES)), [])
    images = _with_suffix(candidates, IMAGE_SUFFIXES)
    if isinstance(labels, Export):
        images = sorted(set(images) - set(_tagged(images)))
    if not images:
        raise InputError(f"{root} holds no images beside its labels: put them in {root / 'images'}.")
    return root, images, labels, skipped_note(candidates)


def skipped_note(files: Sequence[Path]) -> str:
    """Counts the files of a folder of images that are neither pictures nor labels; empty if there are none."""
    known = (*EDGE_SUFFIXES, *SHAPE_SUFFIXES, ".yaml", ".yml", ".names")
    skipped = Counter(file.suffix.lower() or "no suffix" for file in files if file.suffix.lower() not in known)
    return f"{skipped.total()} file(s) of other formats skipped: {', '.join(sorted(skipped))}" if skipped else ""


def stated_part(names: Sequence[str]) -> str:
    """Which of "train", "val" and "test" these folders' or files' names state, the last one first; or nothing."""
    for name in reversed(names):
        for part, pattern in _PARTS.items():
            if re.fullmatch(rf"(.*[_-])?{pattern}[_-]?(\d*|set|images|data)", name, re.IGNORECASE):
                return part
    return ""


def prefer_mat(labels: list[Path]) -> list[Path]:
    """Some copies of a benchmark keep a picture beside each `.mat`; the `.mat` has every annotator."""
    with_mat = {(file.parent, stem_key(file)) for file in labels if is_mat(file)}
    return [file for file in labels if is_mat(file) or (file.parent, stem_key(file)) not in with_mat]


def looks_like_label(path: Path) -> bool:
    """By its name, or that of a folder in the path."""
    in_folder = any(_is_named(name, LABEL_FOLDERS["edges"]) for name in path.parts[:-1])
    return in_folder or is_mat(path) or stem_key(path).endswith(LABEL_TAGS)


def _shapes_of_file(path: Path) -> Export:
    listed = path.suffix.lower() in (".yaml", ".yml")
    if export := read_export(list_files(path.parent, [".txt"], recursive=True) if listed else [path]):
        return export
    raise InputError(f"{path} is not COCO JSON, CVAT XML or the data.yaml of YOLO labels: name one, or a folder.")


def _labels_among(files: Sequence[Path], root: Path, task: str, by_name: bool) -> Labels:
    pictures = _with_suffix(files, EDGE_SUFFIXES if task == "edges" else IMAGE_SUFFIXES)
    in_folders = (_in_folders(pictures, root, [name]) for name in LABEL_FOLDERS[task])
    # A folder that holds every picture is only a wrapper, whatever its name.
    found = next((some for some in in_folders if 0 < len(some) < len(pictures)), [])
    found = prefer_mat(found or _tagged(pictures) or _beside(pictures) or list(filter(is_mat, pictures)))
    if found and not by_name:
        return found
    return read_export(_with_suffix(files, SHAPE_SUFFIXES)) or found


def _tagged(pictures: Sequence[Path]) -> list[Path]:
    """Such as 001_mask.png, where there is a 001."""
    stems = {stem_key(file) for file in pictures}
    return [
        file
        for file in pictures
        if (key := stem_key(file)).endswith(LABEL_TAGS) and key[: max(map(key.rfind, "_-."))] in stems
    ]


def _beside(pictures: Sequence[Path]) -> list[Path]:
    """Such as 001.png, in a folder where photos are JPEG."""
    photos = {(file.parent, stem_key(file)) for file in pictures if file.suffix.lower() in _JPEG}
    others = [file for file in pictures if file.suffix.lower() not in _JPEG]
    return others if any((file.parent, stem_key(file)) in photos for file in others) else []


def _with_suffix(files: Sequence[Path], suffixes: Sequence[str]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in suffixes]


def _in_folders(files: Sequence[Path], root: Path, names: Sequence[str]) -> list[Path]:
    """The files with a folder of one of these names between them and `root`."""
    depth = len(root.parts)
    folders = {file.parent for file in files}
    inside = {folder for folder in folders if any(_is_named(part, names) for part in folder.parts[depth:])}
    return [file for file in files if file.parent in inside]


def _is_named(folder: str, names: Sequence[str]) -> bool:
    """In any case, and with a set's or a part's name in front, as in DUTS-TR-Mask or train_masks."""
    folder = folder.casefold()
    wanted = [name.removeprefix("{}-").casefold() for name in names]
    return any(folder == name or folder.endswith((f"-{name}", f"_{name}")) for name in wanted)
