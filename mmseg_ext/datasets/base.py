"""What the edge and mask datasets share: the data root, the validation split and the checks."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.dataset import BaseDataset

from ..errors import InputError
from ..io import files
from ..io.pairing import check_same_size, stem_key

Pair = tuple[Path, Sequence[Path]]


def resolve_root(name: files.StrPath | None) -> Path:
    """None is the data root, and a relative name lies under it, unless it exists only as typed."""
    typed = Path(name or "").expanduser()
    under_root = files.data_root() / typed
    return typed if name and not under_root.exists() and typed.exists() else under_root


class PairedDataset(BaseDataset):
    """Images with their labels. Subclasses implement `find_pairs`, and set their fields before `__init__`.

    Args:
        data_root: See `resolve_root`; the result is `self.root`.
        split: "all", or the "train" or "val" part. An image's part follows from its stem, so it stays put
            when others are added.
        val_fraction: The expected share of images in "val".
        dataset_name: Handed to each sample, for metrics that score several datasets in one run.
        kwargs: MMEngine's `pipeline`, `indices`, `test_mode`, `lazy_init`, `metainfo` and so on.
    """

    METAINFO = dict(classes=("background", "foreground"), palette=[[0, 0, 0], [255, 255, 255]])
    _indices: int | Sequence[int] | None

    def __init__(
        self,
        data_root: files.StrPath | None = None,
        split: str = "all",
        val_fraction: float = 0.1,
        dataset_name: str | None = None,
        **kwargs: Any,
    ) -> None:
        if split not in ("train", "val", "all"):
            raise InputError(f"split={split!r} is unknown: use 'train', 'val' or 'all'.")
        if not 0 < val_fraction < 1:
            raise InputError(f"val_fraction={val_fraction} must lie between 0 and 1; split='all' keeps every image.")
        self.root = resolve_root(data_root)
        self.split, self.val_fraction, self.dataset_name = split, val_fraction, dataset_name
        super().__init__(data_root=str(self.root), **kwargs)

    def _join_prefix(self) -> None:
        """Leaves `ann_file` as given: a dataset may lie in one of several folders under the root."""

    def find_pairs(self) -> Sequence[Pair]:
        """Every image with its label files, as `pair_by_stem` gives them."""
        raise NotImplementedError

    def describe(self, image: Path, labels: Sequence[Path]) -> dict[str, Any]:
        """What the pipeline starts from. Subclasses add their own keys."""
        info = dict(img_path=str(image), seg_map_path=str(labels[0]), seg_fields=[])
        return info if self.dataset_name is None else {**info, "dataset_name": self.dataset_name}

    def load_data_list(self) -> list[dict[str, Any]]:
        pairs = self.find_pairs()
        if not pairs:
            raise InputError(f"{type(self).__name__} found no images under {self.root}: check data_root.")
        self.data_list = list(pairs if self.split == "all" else self._own_part(pairs))
        # `indices` is applied here, so that a short trial does not open every file of a large set.
        if self._indices is not None:
            wanted = [self._indices] if isinstance(self._indices, int) else [i + (i >= 0) for i in self._indices]
            if not wanted or not 0 < max(map(abs, wanted)) <= len(self.data_list):
                raise InputError(
                    f"indices={self._indices} does not fit {len(self.data_list)} images: mend or remove it."
                )
            self.data_list, self._indices = self._get_unserialized_subset(self._indices), None
        check_same_size(self.data_list)
        return [self.describe(image, labels) for image, labels in self.data_list]

    def _own_part(self, pairs: Sequence[Pair]) -> list[Pair]:
        draws = [stable_draw(stem_key(image)) for image, _ in pairs]
        ranked = sorted(set(draws))
        if len(ranked) < 2:
            raise InputError(f"One image under {self.root} cannot be split: add images, or use split='all'.")
        # In a small folder, neither part is left empty.
        last_val = min(max(self.val_fraction, ranked[0]), ranked[-2])
        return [pair for pair, draw in zip(pairs, draws, strict=True) if (draw <= last_val) == (self.split == "val")]


def stable_draw(text: str) -> float:
    """A number in [0, 1) that depends on the text alone, on every machine and version."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogateescape")).digest()[:6], "big") / 2**48
