"""Edge datasets, read as people download them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmseg.registry import DATASETS

from ..errors import InputError
from ..io.files import StrPath
from ..io.images import IMAGE_SUFFIXES
from ..io.label_sets import Example
from ..io.labels import EDGE_SUFFIXES
from ..io.layouts import prefer_mat
from ..io.lists import read_pair_list
from ..io.pairing import list_files, pair_by_stem, require_files, stem_key
from ..io.sources import BSDS500
from .base import Pair, PairedDataset, stable_draw


class EdgeDataset(PairedDataset):
    """Samples carry `edge_paths`, every label file of the image; `seg_map_path` is the first."""

    METAINFO = dict(PairedDataset.METAINFO, classes=("background", "edge"))
    TASK = "edges"

    def describe(self, image: Path, labels: Sequence[Path]) -> dict[str, Any]:
        return dict(super().describe(image, labels), edge_paths=[str(label) for label in labels])

    def locate(self, homes: Sequence[str], marker: str, remedy: str) -> Path:
        """The first of these folders under the root, or else the root itself, that holds `marker`."""
        for home in (*homes, ""):
            if (self.root / home / marker).exists():
                return self.root / home
        raise InputError(f"{self.root / homes[0] / marker} is missing: {remedy}, or set MMSEG_EXT_DATA or data_root.")

    def pair_folders(self, images: Path, labels: Path) -> Sequence[Pair]:
        return pair_by_stem(self.list_images(images), prefer_mat(require_files(labels, EDGE_SUFFIXES)))


def _one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if value not in choices:
        raise InputError(f"{name}={value!r} is unknown: use {' or '.join(map(repr, choices))}.")
    return value


@DATASETS.register_module()
class BSDS500Dataset(EdgeDataset):
    """The official `splits` of `[BSR/]BSDS500/data/{images,groundTruth}/{train,val,test}`."""

    def __init__(self, splits: str | Sequence[str] = ("train", "val"), **kwargs: Any) -> None:
        if "split" in kwargs:
            raise InputError(f"BSDS500 has official splits: write splits={kwargs['split']!r}, not split.")
        names = [splits] if isinstance(splits, str) else splits
        self.splits = [_one_of("splits", name, ("train", "val", "test")) for name in names]
        super().__init__(**kwargs)

    def find_pairs(self) -> Sequence[Pair]:
        homes = (*BSDS500.homes, "BSDS500/BSR/BSDS500/data", "BSDS500/BSDS500/data", "BSDS500", "data")
        home = self.locate(homes, "groundTruth", "run `mmseg-ext data bsds500`")
        return [
            pair
            for split in self.splits
            for pair in self.pair_folders(home / "images" / split, home / "groundTruth" / split)
        ]


@DATASETS.register_module()
class BIPEDDataset(EdgeDataset):
    """`BIPED/edges/{imgs,edge_maps}/{train/rgbr/real,test/rgbr}`, of either version.

    Args:
        subset: The 200 images to "train" on or the 50 to "test" on.
    """

    def __init__(self, subset: str = "train", **kwargs: Any) -> None:
        self.subset = _one_of("subset", subset, ("train", "test"))
        super().__init__(**kwargs)

    def find_pairs(self) -> Sequence[Pair]:
        part = "train/rgbr/real" if self.subset == "train" else "test/rgbr"
        wrappers = ("BIPED", "BIPED/BIPED", "BIPEDv2/BIPED", "BIPEDv2/BIPEDv2/BIPED", "BIPEDv2", ".")
        remedy = f"unpack BIPED as BIPED/edges/imgs/{part} and BIPED/edges/edge_maps/{part}"
        home = self.locate([f"{wrapper}/edges" for wrapper in wrappers], f"edge_maps/{part}", remedy)
        return self.pair_folders(home / "imgs" / part, home / "edge_maps" / part)


@DATASETS.register_module()
class MulticueDataset(EdgeDataset):
    """`multicue/images` with `multicue/ground-truth/images/<labels>/<stem>.<k>.png`.

    Of the 2,000 frames only one a scene is labelled, and the splits are drawn from those.

    Args:
        subset: The 80% to "train" on or the 20% to "test" on.
        fold: Which of the three seeded splits: 1, 2 or 3.
        labels: "edges" or "boundaries".
    """

    def __init__(self, subset: str = "train", fold: int = 1, labels: str = "edges", **kwargs: Any) -> None:
        self.subset = _one_of("subset", subset, ("train", "test"))
        self.fold = _one_of("fold", fold, (1, 2, 3))
        self.labels = _one_of("labels", labels, ("edges", "boundaries"))
        super().__init__(**kwargs)

    def find_pairs(self) -> Sequence[Pair]:
        labels = f"ground-truth/images/{self.labels}"
        remedy = f"unpack Multicue as multicue/images/<stem>.png and multicue/{labels}/<stem>.<k>.png"
        home = self.locate(("multicue", "Multicue", "multicue/multicue"), labels, remedy)
        frames, label_files = self.list_images(home / "images", True), require_files(home / labels, EDGE_SUFFIXES)
        pairs = pair_by_stem(
            frames, label_files, several=True, allow_unpaired_files=True, allow_unpaired_partners=False
        )
        images = [image for image, _ in pairs]
        self.log([f"{len(images)} of {len(frames)} frames are labelled"])
        shuffled = sorted(images, key=lambda image: stable_draw(f"{self.fold}/{stem_key(image)}"))
        tested = set(shuffled[: max(1, round(len(images) / 5))])
        return [pair for pair in pairs if (pair[0] in tested) == (self.subset == "test")]


@DATASETS.register_module()
class NYUDv2EdgeDataset(EdgeDataset):
    """The RGB images of `NYUD/{train,test}/Images`, with `.mat` or PNG labels in `GT` beside them.

    Args:
        subset: "train", with all its augmented variants, or "test".
        ann_file: A list of images and labels to read instead, such as "image-train.lst".
    """

    def __init__(self, subset: str = "test", **kwargs: Any) -> None:
        self.subset = _one_of("subset", subset, ("train", "test"))
        super().__init__(**kwargs)

    def find_pairs(self) -> Sequence[Pair]:
        subset = self.subset
        remedy = f"unpack NYUDv2 as NYUD/{subset}/Images, with .mat or PNG labels in NYUD/{subset}/GT"
        home = self.locate(("NYUD", "NYUDv2", "nyud", "nyudv2"), self.ann_file or f"{subset}/Images", remedy)
        if self.ann_file:
            return read_pair_list(home / self.ann_file, home)
        images = home / subset / "Images"
        places = [
            home / name for name in (f"{subset}/GT", f"{subset}/groundTruth", f"groundTruth/{subset}", "groundTruth")
        ]
        labels = next(filter(Path.is_dir, places), None)
        if subset == "test" and not (labels and list_files(labels, EDGE_SUFFIXES, True)):
            raise InputError(
                f"{places[0]} is missing, since RCF's NYUD pack has no test labels. They are Gupta et al.'s "
                "(github.com/s-gupta/rcnn-depth), and RCF's author links a copy at github.com/yun-liu/RCF/issues/138: "
                "put the img_*.mat files in that folder."
            )
        if labels is None:
            raise InputError(f"{places[0]} is missing: {remedy}.")
        variants = sorted({file.parent.relative_to(images) for file in require_files(images, IMAGE_SUFFIXES, True)})
        return [pair for variant in variants for pair in self.pair_folders(images / variant, labels / variant)]


@DATASETS.register_module()
class EdgeListDataset(EdgeDataset):
    """The pairs that `ann_file` lists, with paths from `data_root`: HED's augmented BSDS500, for one."""

    HOMES: Sequence[str] = ("",)
    REMEDY = "write a list with an image's path and its label's on each line"

    def __init__(self, ann_file: str = "train_pair.lst", **kwargs: Any) -> None:
        super().__init__(ann_file=ann_file, **kwargs)

    def find_pairs(self) -> Sequence[Pair]:
        home = self.locate(self.HOMES, self.ann_file, self.REMEDY)
        return read_pair_list(home / self.ann_file, home)


@DATASETS.register_module()
class VOCEdgeDataset(EdgeListDataset):
    """The PASCAL VOC pack for edge detection: `PASCAL/{aug_data,aug_gt,train_pair.lst}`."""

    HOMES = ("PASCAL", "VOC", "PASCAL/PASCAL")
    REMEDY = "unpack the VOC edge pack as PASCAL/aug_data, PASCAL/aug_gt and PASCAL/train_pair.lst"


@DATASETS.register_module()
class EdgeFolderDataset(EdgeDataset):
    """Your own images with edge labels, or with masks or shapes whose outlines are then the edges.

    An image's label is `<stem>.png`, binary or soft, or `<stem>.mat`. Several annotators are `<stem>.<k>.png`,
    `<stem>_<k>.png`, or `<stem>.png` in one subfolder each. `data_root` may also be an annotation file.

    Args:
        images, labels: Under `data_root` or absolute. By default they are looked for.
    """

    def __init__(self, images: StrPath | None = None, labels: StrPath | None = None, **kwargs: Any) -> None:
        self.images, self.labels = (None if name is None else Path(name).expanduser() for name in (images, labels))
        super().__init__(**kwargs)

    def find_examples(self) -> Sequence[Example]:
        return self.own_examples(self.root, self.images, self.labels)
