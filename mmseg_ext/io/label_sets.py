"""A set's images or predictions with their labels, all read alike. Datasets and the score commands share this."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, NamedTuple

from ..errors import InputError
from .annotations.shapes import Drawing, Export
from .benchmarks import is_benchmark
from .edge_labels import EDGE_VALUES, EdgeFiles, edge_encoding
from .files import StrPath
from .images import image_size
from .layouts import LABEL_TAGS, Labels, find_labels
from .mask_survey import MASK_VALUES, mask_encoding
from .masks import MaskFile
from .mat import is_mat
from .pairing import check_same_size, name_some, pair_by_stem, stem_key, without_noncam

#: Each has `path`, `paths` and `edges()`, and `mask()` unless it is an edge label.
Label = MaskFile | EdgeFiles | Drawing
Pair = tuple[Path, Sequence[Path]]


@dataclass(frozen=True)
class LabelOptions:
    """What settles a set whose files leave it open.

    Args:
        classes: The classes that count as the object: names, numbers or "#rrggbb". By default, all.
        label_values: One of `MASK_VALUES`, or for edges also of `EDGE_VALUES`.
        unlabelled: An image with no label is "empty", or to "skip" or "refuse". "auto" follows the format.
    """

    classes: Any = ()
    label_values: str = "auto"
    unlabelled: str = "auto"

    def __post_init__(self) -> None:
        # --cfg-options gives one name without a list, and a name made of digits as a number.
        given = self.classes if isinstance(self.classes, list | tuple) else [self.classes]
        object.__setattr__(self, "classes", tuple(str(name) for name in given if name is not None))
        known = dict(label_values=(*MASK_VALUES, *EDGE_VALUES[1:]), unlabelled=("auto", "empty", "skip", "refuse"))
        for key, choices in known.items():
            if getattr(self, key) not in choices:
                raise InputError(f"{key}={getattr(self, key)!r} is unknown: use {', '.join(choices)}.")

    @property
    def by_name(self) -> bool:
        return any(not name.isdecimal() and not name.startswith("#") for name in self.classes)


class Example(NamedTuple):
    image: Path
    label: Label
    #: "train", "val" or "test", where the set's own folders or files say so.
    part: str = ""
    #: A named benchmark's pair may differ in size, and is then taken at the label's: `resize_to` (H, W).
    benchmark: bool = False
    resize_to: tuple[int, ...] | None = None


def match_labels(
    predictions: Sequence[Path], source: StrPath, task: str, options: LabelOptions | None = None
) -> list[tuple[Path, Label]]:
    """Each prediction with its label, for the `task` "masks" or "edges". Logs how the labels are read.

    Nothing may be left over: a score on part of a benchmark would pass for the whole one's.
    """
    options, source = options or LabelOptions(), Path(source)
    labels = find_labels(source, task, options.by_name)
    labels = labels if isinstance(labels, Export) else without_noncam(labels)
    benchmark = task == "masks" and is_benchmark(source)
    examples, notes = pair_labels(without_noncam(predictions), labels, task, options, benchmark, "prediction")
    examples, resized = check_sizes(examples)
    logging.getLogger("mmseg_ext").info("%s: %s", source, "; ".join(notes + resized))
    return [(example.image, example.label) for example in examples]


def pair_labels(
    files: Sequence[Path], labels: Labels, task: str, options: LabelOptions, benchmark: bool, kind: str = "image"
) -> tuple[list[Example], list[str]]:
    """The examples, in the order of `files`, and notes for the log. `kind` is what messages call a file."""
    found: dict[Path, Label]
    if isinstance(labels, Export):
        drawings, names = labels.choose(options.classes, lines=task == "edges")
        found, notes = _pair_drawings(files, drawings, kind), [f"{labels.format} of {name_some(names, 12)}"]
        # LabelMe and YOLO write no file for an image with no object; the others list their images.
        usual = "empty" if labels.format.startswith(("LabelMe", "YOLO")) else "skip" if kind == "image" else "refuse"
    else:
        pairs = _pair_files(files, labels, task, kind)
        examples, notes = read_pairs(pairs, task, options, benchmark)
        found, usual = {example.image: example.label for example in examples}, "refuse"
        if strays := len(labels) - sum(len(own) for _, own in pairs):
            notes.append(f"{strays} label file(s) with no {kind} left out")
    policy = usual if options.unlabelled == "auto" else options.unlabelled
    if lacking := [file for file in files if file not in found]:
        if policy == "refuse" or not found:
            raise InputError(
                f"No {'mask' if task == 'masks' and kind == 'image' else 'label'} for {len(lacking)} {kind}(s): "
                f"{name_some(lacking)}. Give each its label, under the same name before the suffix, or set "
                "unlabelled (--unlabelled) to 'empty' if they show no object, or to 'skip'."
            )
        notes.append(
            f"{len(lacking)} {kind}(s) with no label " + ("left out" if policy == "skip" else "taken to show no object")
        )
        found |= {file: Drawing(file, PurePosixPath(file.name)) for file in lacking if policy == "empty"}
    return [Example(file, found[file], benchmark=benchmark) for file in files if file in found], notes


def read_pairs(
    pairs: Sequence[Pair], task: str, options: LabelOptions, benchmark: bool = False
) -> tuple[list[Example], list[str]]:
    """Images that are already paired with label files, as examples, and notes for the log."""
    files, values = [label for _, labels in pairs for label in labels], options.label_values
    lines = task == "edges" and values in EDGE_VALUES and not options.classes
    if lines and (edges := edge_encoding(files, values)):
        note = "labels from .mat files" if all(map(is_mat, files)) else f"labels read as {edges}"
        return [Example(image, EdgeFiles(tuple(labels), edges)) for image, labels in pairs], [note]
    if several := [image for image, labels in pairs if len(labels) > 1]:
        raise InputError(
            f"{several[0]} has several filled masks: keep one, or set label_values (--label-values) to 'bright' "
            "or 'dark' if they are annotators' lines."
        )
    masks = mask_encoding(files, values, options.classes, benchmark)
    note = f"labels read as {'the outlines of masks: ' if task == 'edges' else ''}{masks}"
    examples = [Example(image, MaskFile(labels[0], masks), benchmark=benchmark) for image, labels in pairs]
    # A misspelt class would leave every mask empty. This stops at the first that is not.
    if options.classes and examples and not any(MaskFile(file, masks).mask().values.any() for file in files):
        raise InputError(f"No mask beside {files[0]} holds {name_some(options.classes)}: check classes (--classes).")
    return examples, [note]


def check_sizes(examples: Sequence[Example]) -> tuple[list[Example], list[str]]:
    """Refuses pairs that do not line up, from headers alone, and gives shapes their image's size."""
    on_file = [example for example in examples if not isinstance(example.label, Drawing)]
    resizable = {example.image for example in on_file if example.benchmark}
    resized = check_same_size(((example.image, example.label.paths) for example in on_file), resizable)
    checked = []
    for example in examples:
        if isinstance(label := example.label, Drawing):
            size = image_size(example.image)
            if label.size not in (None, size):
                height, width = label.size or size
                raise InputError(
                    f"{example.image} is {size[1]} x {size[0]}, upright, but {label.path} was drawn on "
                    f"{width} x {height}: use the pictures that were labelled."
                )
            label = replace(label, size=size)
        checked.append(example._replace(label=label, resize_to=resized.get(example.image)))
    note = f"{len(resized)} pair(s) of unequal size taken at the label's size: {name_some(list(resized), 3)}"
    return checked, [note] if resized else []


def _pair_files(files: Sequence[Path], labels: Sequence[Path], task: str, kind: str) -> list[Pair]:
    """By stem, or folder by folder where stems repeat, as in train/ and val/."""
    groups = [(files, labels)]
    folders = list(dict.fromkeys(file.parent for file in files))
    if len(folders) > 1 and len({stem_key(file) for file in files}) < len(files):
        nearest = {folder: _nearest(folders, folder) for folder in {label.parent for label in labels}}
        if all(nearest.values()):
            groups = [
                ([file for file in files if file.parent == folder], [x for x in labels if nearest[x.parent] == folder])
                for folder in folders
            ]
    settings: dict[str, Any] = dict(several=task == "edges", tags=LABEL_TAGS, allow_unpaired_partners=kind == "image")
    return [
        pair
        for group in groups
        for pair in pair_by_stem(*group, kinds=(kind, "label"), allow_unpaired_files=True, **settings)
    ]


def _pair_drawings(files: Sequence[Path], drawings: Sequence[Drawing], kind: str) -> dict[Path, Label]:
    by_stem = defaultdict(list)
    for file in files:
        by_stem[stem_key(file)].append(file)
    found: dict[Path, Label] = {}
    if strays := [drawing for drawing in drawings if stem_key(drawing.image) not in by_stem]:
        raise InputError(
            f"No {kind} for {len(strays)} label(s), such as in {strays[0].path}: "
            f"{name_some([drawing.image for drawing in strays])}. Add each under the same name before the suffix."
        )
    for drawing in drawings:
        candidates = by_stem[stem_key(drawing.image)]
        # Such as train/_annotations.json, or instances_train.json.
        hint = PurePath(*drawing.path.parent.parts, drawing.path.stem.rpartition("_")[2], drawing.subset)
        match = _nearest(candidates, PurePath(*hint.parts, *drawing.image.relative_to(drawing.image.anchor).parts))
        if match is None:
            raise InputError(f"Two {kind}s have one name, {candidates[0]} and {candidates[1]}: rename or remove one.")
        if (other := found.setdefault(match, drawing)) is not drawing:
            raise InputError(f"{match} is labelled in both {other.path} and {drawing.path}: name one of them.")
    return found


def _nearest(paths: Sequence[Path], other: PurePath) -> Path | None:
    """The path that shares the most names with `other`, if just one does."""
    shared = [(Counter(path.parts) & Counter(other.parts)).total() for path in paths]
    return paths[shared.index(max(shared))] if shared.count(max(shared)) == 1 else None
