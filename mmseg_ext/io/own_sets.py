"""A user's own labelled images, in any of the layouts and formats that `layouts` knows."""

from collections.abc import Container
from pathlib import Path

from ..errors import InputError
from .annotations.shapes import Drawing, Export
from .benchmarks import is_benchmark
from .images import IMAGE_SUFFIXES
from .label_sets import Example, LabelOptions, pair_labels
from .layouts import Labels, find_images_and_labels, find_labels, skipped_note, stated_part
from .pairing import list_files, require_files, stem_key, without_noncam


def read_own_set(
    source: Path,
    task: str,
    options: LabelOptions,
    images: Path | None = None,
    labels: Path | None = None,
    exclude: Container[str] = (),
) -> tuple[list[Example], list[str]]:
    """The examples of a folder or an annotation file, and notes for the log.

    Args:
        images, labels: Where they are, from `source` on, if they are not to be looked for.
        exclude: The `stem_key` of each image to leave out.
    """
    if not source.exists():
        raise InputError(
            f"{source} is missing: name a folder such as one with images/<stem>.jpg and labels/<stem>.png."
        )
    if images or labels:
        root = source
        files, found, skipped = _as_named(root / (images or "images"), root / (labels or "labels"), task, options)
    else:
        root, files, found, skipped = find_images_and_labels(source, task, options.by_name)
    files = [file for file in without_noncam(files) if stem_key(file) not in exclude]
    if isinstance(found, Export):
        found = found._replace(drawings=[one for one in found.drawings if stem_key(one.image) not in exclude])
    examples, notes = pair_labels(files, found, task, options, task == "masks" and is_benchmark(root))
    parts = [_part(example, root) for example in examples]
    if "train" in parts and len(set(parts)) > 1:
        examples = [example._replace(part=part) for example, part in zip(examples, parts, strict=True)]
        counts = (f"{parts.count(part)} in {part}" for part in ("train", "val", "test") if part in parts)
        notes.append(f"its own split, with {', '.join(counts)}")
    return examples, [f"{len(examples)} images", *notes, skipped]


def _as_named(images: Path, labels: Path, task: str, options: LabelOptions) -> tuple[list[Path], Labels, str]:
    if missing := [path for path in (images, labels) if not path.exists()]:
        raise InputError(f"{missing[0]} is missing: check data_root, images and labels.")
    if images.samefile(labels):
        return find_images_and_labels(images, task, options.by_name)[1:]
    files = require_files(images, IMAGE_SUFFIXES, recursive=True)
    # Where one folder lies inside the other, the inner one owns its files.
    if labels.is_relative_to(images):
        files = [file for file in files if not file.is_relative_to(labels)]
    found = find_labels(labels, task, options.by_name, apart_from=images)
    return files, found, skipped_note(list_files(images, ("",), recursive=True))


def _part(example: Example, root: Path) -> str:
    def folders(path: Path) -> tuple[str, ...]:
        return path.parent.parts[len(root.parts) :] if path.is_relative_to(root) else ()

    label = example.label
    names = [*folders(label.path)]
    if isinstance(label, Drawing):
        # A file that holds a whole part is named for it, as instances_val.json is.
        names += [label.path.stem if label.path.stem != label.image.stem else "", label.subset]
    return stated_part([*names, *folders(example.image)])
