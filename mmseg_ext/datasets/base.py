"""What the edge and mask datasets share: the data root, the validation split and the checks."""

import hashlib
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from mmengine.dataset import BaseDataset
from mmengine.logging import print_log

from ..errors import InputError
from ..io import files
from ..io.images import IMAGE_SUFFIXES
from ..io.label_sets import Example, LabelOptions, Pair, check_sizes, read_pairs
from ..io.layouts import skipped_note
from ..io.levels import white_levels
from ..io.own_sets import read_own_set
from ..io.pairing import list_files, require_files, stem_key


def resolve_root(name: files.StrPath | None) -> Path:
    """None is the data root, and a relative name lies under it, unless it exists only as typed."""
    typed = Path(name or "").expanduser()
    under_root = files.data_root() / typed
    return typed if name and not under_root.exists() and typed.exists() else under_root


class PairedDataset(BaseDataset):
    """Images with their masks. Subclasses implement `find_pairs`, and set their fields before `__init__`.

    Each sample carries its label as `annotation`, which `LoadMask` and `LoadEdgeLabels` read.

    Args:
        data_root: See `resolve_root`; the result is `self.root`.
        split: "all", or the "train" or "val" part. An image's part follows from its stem, so it stays put
            when others are added. A set with train, val or test folders of its own keeps those, and names them
            in `self.parts`. Only such a set has a "test" part.
        val_fraction: The expected share of images in "val".
        dataset_name: Handed to each sample, for metrics that score several datasets in one run.
        classes, label_values, unlabelled: See `io.label_sets.LabelOptions`.
        white_level: The value of white in images of more than 8 bits. By default the set's values tell it.
        kwargs: MMEngine's `pipeline`, `indices`, `test_mode`, `lazy_init`, `metainfo` and so on.
    """

    METAINFO = dict(classes=("background", "foreground"), palette=[[0, 0, 0], [255, 255, 255]])
    TASK = "masks"
    _indices: int | Sequence[int] | None

    def __init__(
        self,
        data_root: files.StrPath | None = None,
        split: str = "all",
        val_fraction: float = 0.1,
        dataset_name: str | None = None,
        classes: str | int | Sequence[str | int] = (),
        label_values: str = "auto",
        unlabelled: str = "auto",
        white_level: float | None = None,
        **kwargs: Any,
    ) -> None:
        if split not in ("train", "val", "test", "all"):
            raise InputError(f"split={split!r} is unknown: use 'train', 'val', 'test' or 'all'.")
        if not 0 < val_fraction < 1:
            raise InputError(f"val_fraction={val_fraction} must lie between 0 and 1; split='all' keeps every image.")
        self.root = resolve_root(data_root)
        self.split, self.val_fraction, self.dataset_name = split, val_fraction, dataset_name
        self.label_options, self.white_level = LabelOptions(classes, label_values, unlabelled), white_level
        self.parts: set[str] = set()
        super().__init__(data_root=str(self.root), **kwargs)

    def _join_prefix(self) -> None:
        """Leaves `ann_file` as given: a dataset may lie in one of several folders under the root."""

    def find_pairs(self) -> Sequence[Pair]:
        """Every image with its label files, as `pair_by_stem` gives them."""
        raise NotImplementedError

    def find_examples(self) -> Sequence[Example]:
        """Every image with its label. How to read the files is decided on the whole set, before it is split."""
        examples, notes = read_pairs(self.find_pairs(), self.TASK, self.label_options)
        self.log(notes if examples else [])
        return examples

    def own_examples(
        self,
        source: Path,
        images: Path | None = None,
        labels: Path | None = None,
        exclude: Container[str] = (),
    ) -> list[Example]:
        """`find_examples` for a user's folder or export; see `io.own_sets.read_own_set`."""
        examples, notes = read_own_set(source, self.TASK, self.label_options, images, labels, exclude)
        self.log(notes, source)
        return examples

    def list_images(self, folder: Path, recursive: bool = False) -> list[Path]:
        """A folder's pictures. The log counts the files that are none."""
        self.log([skipped_note(list_files(folder, ("",), recursive))], folder)
        return require_files(folder, IMAGE_SUFFIXES, recursive)

    def log(self, notes: Sequence[str], subject: object = None) -> None:
        if any(notes):
            print_log(f"{subject or type(self).__name__}: {'; '.join(filter(None, notes))}", "current")

    def describe(self, image: Path, labels: Sequence[Path]) -> dict[str, Any]:
        """What the pipeline starts from. Subclasses add their own keys."""
        info = dict(img_path=str(image), seg_map_path=str(labels[0]), seg_fields=[])
        return info if self.dataset_name is None else {**info, "dataset_name": self.dataset_name}

    def load_data_list(self) -> list[dict[str, Any]]:
        examples = self.find_examples()
        if not examples:
            raise InputError(f"{type(self).__name__} found no images under {self.root}: check data_root.")
        self.data_list = self.own_part(examples)
        # `indices` is applied here, so that a short trial does not open every file of a large set.
        if self._indices is not None:
            wanted = [self._indices] if isinstance(self._indices, int) else [i + (i >= 0) for i in self._indices]
            if not wanted or not 0 < max(map(abs, wanted)) <= len(self.data_list):
                raise InputError(
                    f"indices={self._indices} does not fit {len(self.data_list)} images: mend or remove it."
                )
            self.data_list, self._indices = self._get_unserialized_subset(self._indices), None
        examples, notes = check_sizes(self.data_list)
        self.log(notes)
        whites = white_levels([one.image for one in examples], self.white_level, "the dataset's white_level")
        samples = []
        for example in examples:
            extras = dict(annotation=example.label, resize_to=example.resize_to, img_white=whites.get(example.image))
            given = {key: value for key, value in extras.items() if value is not None}
            samples.append(given | self.describe(example.image, example.label.paths))
        return samples

    def own_part(self, examples: Sequence[Example]) -> list[Example]:
        """Those of `find_examples` that are in this dataset's `split`."""
        self.parts = {example.part for example in examples} - {""}
        if self.split == "all":
            return list(examples)
        if self.split == "test" and "test" not in self.parts:
            raise InputError(f"The set under {self.root} has no test folder: use split='val' or split='all'.")
        if self.split != "train" and self.split in self.parts:
            return [example for example in examples if example.part == self.split]
        rest = [example for example in examples if example.part in ("", "train")]
        if self.split == "train" and "val" in self.parts:
            return rest
        draws = [stable_draw(stem_key(example.image)) for example in rest]
        ranked = sorted(set(draws))
        if len(ranked) < 2:
            raise InputError(f"One image under {self.root} cannot be split: add images, or use split='all'.")
        # In a small folder, neither part is left empty.
        last_val = min(max(self.val_fraction, ranked[0]), ranked[-2])
        return [one for one, draw in zip(rest, draws, strict=True) if (draw <= last_val) == (self.split == "val")]


def stable_draw(text: str) -> float:
    """A number in [0, 1) that depends on the text alone, on every machine and version."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogateescape")).digest()[:6], "big") / 2**48
