"""Which photos the shipped matte network was trained on ("train"), chosen on ("val") and reported on ("test")."""

from pathlib import Path

from ..base import resolve_root, stable_draw
from ..masks import MaskDataset

_MATTES = dict(train=(1, 3, 11, 13, 17, 19, 25), val=(7, 15, 21), test=(5, 9, 23, 27))
# Of the part of DUTS-TR that salient-rgb was trained on ("train") or not ("val"), in a fixed random order.
_DUTS = dict(
    objects=("train", slice(500)),
    train=("val", slice(60)),
    val=("val", slice(60, 120)),
    test=("val", slice(120, 220)),
)


def matte_photos(split: str) -> list[Path]:
    """Photos of alphamatting.com. Beside their folder are alpha/, alpha-large/ and trimap/."""
    return [resolve_root("Mattes") / "images" / f"GT{number:02}.png" for number in _MATTES[split]]


def duts_pairs(split: str) -> list[tuple[Path, Path]]:
    """Photos and labels of DUTS-TR. "objects" are trained on too, but without the mask model's predictions."""
    part, places = _DUTS[split]
    dataset = MaskDataset("DUTS-TR", split=part, val_fraction=0.04, lazy_init=True)
    examples = sorted(dataset.own_part(dataset.find_examples()), key=lambda one: stable_draw(f"matte {one.image.stem}"))
    return [(example.image, example.label.path) for example in examples[places]]
