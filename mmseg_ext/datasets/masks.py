"""Images with object masks: the salient, RGB-D and camouflaged object sets, and a user's own folders."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.logging import print_log
from mmseg.registry import DATASETS

from ..errors import InputError
from ..io.depth import pair_depth
from ..io.pairing import pair_by_stem, stem_key
from .base import Pair, PairedDataset
from .mask_layouts import LAYOUTS, Folders, find_folders, list_images, list_masks
from .transforms.depth import AddDepthChannel


@DATASETS.register_module()
class MaskDataset(PairedDataset):
    """One or several sets, one after another. Each sample carries its set's name as `dataset_name`.

    Args:
        sets: Names in `mask_layouts.LAYOUTS`, or folders with sub-folders such as images/, masks/ and depth/.
        skip_missing: Leave out the sets that are absent, and log their names.
        exclude: Stems of images to leave out.
        kwargs: See `PairedDataset`.
    """

    def __init__(
        self,
        sets: str | Sequence[str],
        skip_missing: bool = False,
        exclude: str | Sequence[str] = (),
        **kwargs: Any,
    ) -> None:
        self.sets = _as_names(sets)
        self.skip_missing = skip_missing
        self.exclude = {stem_key(f"{stem}.png") for stem in _as_names(exclude)}
        self._details: dict[Path, dict[str, str]] = {}
        super().__init__(**kwargs)

    def find_pairs(self) -> list[Pair]:
        found = {name: folders for name in self.sets if (folders := find_folders(self.root, name))}
        absent = [name for name in self.sets if name not in found]
        if not found or (absent and not self.skip_missing):
            raise InputError(self._absence(absent))
        if absent:
            print_log(f"Not under {self.root}, so left out: {', '.join(absent)}", "current", logging.WARNING)
        titles = [Path(name).resolve().name if name not in LAYOUTS else name for name in found]
        if len(set(titles)) < len(titles):
            raise InputError(f"Two of the sets {', '.join(found)} have one name: rename a folder.")
        pairs: list[Pair] = []
        for title, (name, folders) in zip(titles, found.items(), strict=True):
            pairs += self._pair(name, title, folders)
        return pairs

    def describe(self, image: Path, labels: Sequence[Path]) -> dict[str, Any]:
        return {**self._details[image], **super().describe(image, labels)}

    def load_data_list(self) -> list[dict[str, Any]]:
        samples = super().load_data_list()
        self._details = {}
        for step in self._depth_steps("monocular"):
            step.monocular.prepare([sample["img_path"] for sample in samples])
        return samples

    def _pair(self, name: str, title: str, folders: Folders) -> Sequence[Pair]:
        images = list_images(folders)
        test_size = LAYOUTS[name].test_size if name in LAYOUTS else None
        # Copies of a test split differ by a few images.
        if test_size and len(images) > 1.1 * test_size:
            raise InputError(
                f"{folders.images} holds {len(images)} images and {name} has {test_size}, so training "
                f"images are among them: put the test split in {self.root / name}."
            )
        images = [image for image in images if stem_key(image) not in self.exclude]
        self._details |= {image: {"dataset_name": title} for image in images}
        if self._depth_steps("sensor"):
            if folders.depth is None:
                raise InputError(f"The pipeline reads sensor depth: add a folder depth/ beside {folders.images}.")
            for image, depth in pair_depth(images, folders.depth).items():
                self._details[image]["depth_path"] = str(depth)
        return pair_by_stem(images, list_masks(folders), kinds=("image", "mask"))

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


def _as_names(names: str | Sequence[str]) -> list[str]:
    """--cfg-options gives one name without a list, and a name made of digits as a number."""
    return [str(name) for name in (names if isinstance(names, list | tuple) else [names])]
