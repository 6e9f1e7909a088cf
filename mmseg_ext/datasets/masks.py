"""Images with object masks: the salient, RGB-D and camouflaged object sets, and a user's own folders."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.logging import print_log
from mmseg.registry import DATASETS

from ..errors import InputError
from ..io.benchmarks import LAYOUTS, Folders, depth_folder, find_folders, list_images, list_masks
from ..io.depth import pair_depth
from ..io.files import StrPath
from ..io.label_sets import Example, pair_labels
from ..io.layouts import skipped_note
from ..io.pairing import list_files, stem_key
from .base import PairedDataset
from .transforms.depth import AddDepthChannel


@DATASETS.register_module()
class MaskDataset(PairedDataset):
    """One or several sets, one after another. Each sample carries its set's name as `dataset_name`.

    Args:
        sets: Names in `io.benchmarks.LAYOUTS`, or your own folders or annotation files.
        skip_missing: Leave out the sets that are absent, and log their names.
        exclude: Stems of images to leave out.
        images, labels: Where each of your own sets keeps them. By default they are looked for.
        kwargs: See `PairedDataset`.
    """

    def __init__(
        self,
        sets: str | Sequence[str],
        skip_missing: bool = False,
        exclude: str | Sequence[str] = (),
        images: StrPath | None = None,
        labels: StrPath | None = None,
        **kwargs: Any,
    ) -> None:
        self.images, self.labels = (None if name is None else Path(name).expanduser() for name in (images, labels))
        self.sets = _as_names(sets)
        self.skip_missing = skip_missing
        self.exclude = {stem_key(f"{stem}.png") for stem in _as_names(exclude)}
        self._details: dict[Path, dict[str, str]] = {}
        super().__init__(**kwargs)

    def find_examples(self) -> list[Example]:
        found = {name: folders for name in self.sets if (folders := self._locate(name))}
        absent = [name for name in self.sets if name not in found]
        if not found or (absent and not self.skip_missing):
            raise InputError(self._absence(absent))
        if absent:
            print_log(f"Not under {self.root}, so left out: {', '.join(absent)}", "current", logging.WARNING)
        titles = [Path(name).resolve().name if name not in LAYOUTS else name for name in found]
        if len(set(titles)) < len(titles):
            raise InputError(f"Two of the sets {', '.join(found)} have one name: rename a folder.")
        examples = []
        for title, place in zip(titles, found.values(), strict=True):
            if isinstance(place, Path):
                own = self.own_examples(place, self.images, self.labels, self.exclude)
            else:
                own = self._benchmark_examples(title, place)
            self._add_details([example.image for example in own], title, place)
            examples += own
        return examples

    def describe(self, image: Path, labels: Sequence[Path]) -> dict[str, Any]:
        return {**self._details[image], **super().describe(image, labels)}

    def load_data_list(self) -> list[dict[str, Any]]:
        samples = super().load_data_list()
        self._details = {}
        for step in self._depth_steps("monocular"):
            step.monocular.prepare([sample["img_path"] for sample in samples], _whites(samples))
        return samples

    def _locate(self, name: str) -> Folders | Path | None:
        if name in LAYOUTS:
            return find_folders(self.root, name)
        typed = Path(name).expanduser()
        return next(filter(Path.exists, (self.root / typed, typed)), None)

    def _benchmark_examples(self, name: str, folders: Folders) -> list[Example]:
        images, test_size = list_images(folders), LAYOUTS[name].test_size
        # Copies of a test split differ by a few images.
        if test_size and len(images) > 1.1 * test_size:
            raise InputError(
                f"{folders.images} holds {len(images)} images and {name} has {test_size}, so training "
                f"images are among them: put the test split in {self.root / name}."
            )
        images = [image for image in images if stem_key(image) not in self.exclude]
        examples, notes = pair_labels(images, list_masks(folders), self.TASK, self.label_options, benchmark=True)
        self.log([f"{len(examples)} images", *notes, skipped_note(list_files(folders.images, ("",)))], name)
        return examples

    def _add_details(self, images: Sequence[Path], title: str, place: Folders | Path) -> None:
        self._details |= {image: {"dataset_name": title} for image in images}
        if self._depth_steps("sensor"):
            folder = depth_folder(place) if isinstance(place, Path) else place.depth
            if folder is None:
                raise InputError(f"The pipeline reads sensor depth: add a folder depth/ beside {images[0].parent}.")
            for image, depth in pair_depth(images, folder).items():
                self._details[image]["depth_path"] = str(depth)

    def _depth_steps(self, source: str) -> list[AddDepthChannel]:
        steps = self.pipeline.transforms
        return [step for step in steps if isinstance(step, AddDepthChannel) and step.source == source]

    def _absence(self, names: Sequence[str]) -> str:
        download = "run `mmseg-ext data duts`, or " if {"DUTS-TR", "DUTS-TE"} & set(names) else ""
        known = "" if set(names) <= set(LAYOUTS) else f" The sets known by name are {', '.join(LAYOUTS)}."
        return (
            f"Cannot find {', '.join(names) or 'any set'} under {self.root}: {download}put each set in a folder "
            f"of its name with images/ and masks/, or set MMSEG_EXT_DATA.{known}"
        )


def _whites(samples: Sequence[dict[str, Any]]) -> dict[Path, float]:
    return {Path(sample["img_path"]): sample["img_white"] for sample in samples if "img_white" in sample}


def _as_names(names: str | Sequence[str]) -> list[str]:
    """--cfg-options gives one name without a list, and a name made of digits as a number."""
    return [str(name) for name in (names if isinstance(names, list | tuple) else [names])]
