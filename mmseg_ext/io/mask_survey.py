"""Deciding, once for a set, what the values of its masks mean."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from .label_pictures import NOISE, Picture, is_flat, survey, survey_labels
from .pairing import name_some

MASK_VALUES = ("auto", "soft", "classes", "classes-void", "alpha")
SETTLE = "set label_values (--label-values) to"
_SURVEYED = 128


@dataclass(frozen=True)
class MaskEncoding:
    """How a set's values become a mask.

    Args:
        kind: "soft" keeps the levels, and "threshold" cuts them at half of `white`. Under "binary",
            "classes" and "colours", everything but 0 is the object, or else the chosen `numbers` and `colours`.
        void: Whether 255 is to be ignored.
        inferred: Whether the kind comes from a survey, which a file outside of it may contradict.
    """

    kind: str
    white: float = 255
    void: bool = False
    alpha: bool = False
    numbers: tuple[int, ...] = ()
    colours: tuple[int, ...] = ()
    inferred: bool = False

    def __str__(self) -> str:
        chosen = name_some([*self.numbers, *(f"#{colour:06x}" for colour in self.colours)])
        text = {
            "binary": "0 and one level for the object",
            "soft": "soft masks from 0 to 255",
            "threshold": f"masks with compression noise or blended rims, cut at {self.white / 2:g}",
            "classes": f"class numbers, with {chosen or 'all but 0'} as the object",
            "colours": f"colours, with {chosen or 'all but black'} as the object",
        }[self.kind]
        return text + " and 255 as void" * self.void + ", in the alpha channel" * self.alpha


@dataclass
class _Evidence:
    """Sums over the surveyed files. `shared` and the `white_` sums cover those with both 255 and another level."""

    levels: Counter[int] = field(default_factory=Counter)
    shared: Counter[int] = field(default_factory=Counter)
    files: int = 0
    without_black: int = 0
    framed: int = 0  # Files that are bright all around their frame.
    example: Path | None = None  # A file with several levels besides 0.
    lossy: bool = False
    coloured: bool = False
    indexed: bool = False
    between: int = 0  # Pixels well between black and their file's peak,
    between_flat: int = 0  # and those of them that lie in regions.
    white_inside: int = 0  # Deeper in white than a border is wide.
    white_rim: int = 0  # Next to the background.
    other_rim: int = 0

    def add(self, picture: Picture) -> None:
        levels = picture.levels
        values, counts = np.unique(levels[levels > 0], return_counts=True)
        found = dict(zip(values.tolist(), counts.tolist(), strict=True))
        self.levels.update(found)
        self.files += 1
        self.without_black += levels.min() > (NOISE if picture.lossy else 0)
        frame = np.concatenate([levels[0], levels[-1], levels[:, 0], levels[:, -1]])
        self.framed += bool(np.mean(frame > levels.max() / 2) > 0.95)
        self.lossy |= picture.lossy
        self.coloured |= picture.colours is not None
        self.indexed |= picture.palette is not None
        if len(found) < 2:
            return
        peak = max(found)
        white = _usual_top(found) if picture.lossy else peak
        between = (levels > white / 32) & (levels < white * 7 / 8)
        self.between += int(np.count_nonzero(between))
        self.between_flat += int(np.count_nonzero(between & is_flat(levels, 3)))
        if peak == 255 or not self.shared:
            self.example = picture.path
        if peak == 255:
            self.shared.update(found)
            is_white = levels == 255
            rim = cv2.dilate((levels == 0).view(np.uint8), None).view(bool) & (levels > 0)
            self.white_inside += int(np.count_nonzero(is_white & is_flat(is_white.view(np.uint8), 11)))
            self.white_rim += int(np.count_nonzero(rim & is_white))
            self.other_rim += int(np.count_nonzero(rim & ~is_white))

    @property
    def top(self) -> int:
        return _usual_top(self.levels)

    @property
    def blended(self) -> bool:
        """Whether the levels below the peak are blends of object and background, and not regions of their own."""
        if self.example is None or self.between_flat > self.between / 2:
            return False
        if self.shared:
            return min(self.shared) >= 224 or (len(self.shared) > 3 and sorted(self.shared)[-2] >= 128)
        # Many thin instances spread over their numbers, where a blended object gathers at one level.
        top = self.top
        upper = {level: count for level, count in self.levels.items() if level > top / 2}
        near_top = sum(count for level, count in upper.items() if abs(level - top) <= top / 10)
        return len(self.levels) > 16 and near_top > 0.6 * sum(upper.values())

    @property
    def white_is_border(self) -> bool:
        """Whether 255 is a thin band between the objects and the background, as PASCAL VOC's void is."""
        white = self.shared[255]
        thin, encloses = self.white_inside < white / 2, self.white_rim > 2 * self.other_rim
        return thin and encloses and self.shared.total() - white > white / 10


def _usual_top(counts: Mapping[int, int]) -> int:
    """The median of the upper half of the levels: the object's, whatever noise lies around it."""
    peak = max(counts)
    upper = sorted(level for level in counts if level >= peak / 2)
    totals = np.cumsum([counts[level] for level in upper])
    return upper[np.searchsorted(totals, totals[-1] / 2)]


def mask_encoding(
    files: Sequence[Path], label_values: str = "auto", classes: Sequence[str] = (), benchmark: bool = False
) -> MaskEncoding:
    """How to read these masks. Those of a named `benchmark` keep their grey levels, as in PySODMetrics."""
    if label_values not in MASK_VALUES:
        raise InputError(f"label_values={label_values!r} is unknown for masks: use {', '.join(MASK_VALUES)}.")
    if benchmark and label_values == "auto" and not classes:
        first = list(survey(files, 8))
        plain = [one for one in first if one.rgb is None and one.levels.max() > 1]
        if len(plain) >= len(first) / 2 and all(one.alpha is None or one.alpha.min() == 255 for one in first):
            return MaskEncoding("soft")
    alpha, pictures = survey_labels(files, _SURVEYED, label_values == "alpha" or (False if classes else None))
    return replace(decide(pictures, label_values, classes), alpha=alpha)


def decide(pictures: Iterable[Picture], label_values: str = "auto", classes: Sequence[str] = ()) -> MaskEncoding:
    seen, example = _Evidence(), None
    for picture in pictures:
        seen.add(picture)
        example = seen.example or picture.path
    if label_values == "soft":
        if classes:
            raise InputError("Soft masks have no classes: remove classes (--classes), or label_values.")
        return MaskEncoding("soft")
    if classes:
        return _chosen_classes(seen, label_values, classes, example)
    if seen.coloured:
        if seen.without_black > seen.files / 2:
            raise InputError(
                f"{example} is in colour with no black background: name the object's colours in classes "
                "(--classes '#rrggbb'), or save the labels as white on black."
            )
        if seen.lossy or seen.blended:
            return MaskEncoding("threshold", min(seen.top, 192))  # Keeps colours of half brightness.
        return MaskEncoding("colours")
    if label_values.startswith("classes"):
        return MaskEncoding("classes", void=label_values == "classes-void")
    if seen.files >= 3 and seen.framed > 0.9 * seen.files and seen.without_black < seen.files / 2:
        raise InputError(
            f"{example} and its set are white all around, so the object may be black: set classes (--classes) "
            f"to 0 if it is, and otherwise {SETTLE} 'soft' or 'classes'."
        )
    if seen.lossy and seen.levels:
        if seen.between_flat > seen.levels[seen.top] / 20:
            raise InputError(
                f"{example} has several grey levels in a lossy format, which blurs classes: save the masks "
                f"as PNG, or {SETTLE} 'soft' if grey means partly the object."
            )
        return MaskEncoding("threshold", seen.top, inferred=True)
    if seen.blended and not seen.indexed:
        soft = 224 <= max(seen.levels) <= 255
        return MaskEncoding("soft", inferred=True) if soft else MaskEncoding("threshold", seen.top, inferred=True)
    if seen.without_black > seen.files / 2:
        raise InputError(
            f"{example} has no background of 0, but the values {name_some(sorted(seen.levels))}: "
            "name the object's values in classes (--classes)."
        )
    if seen.example is None:
        return MaskEncoding("binary", inferred=True)
    return MaskEncoding("classes", void=_white_is_void(seen), inferred=True)


def _white_is_void(seen: _Evidence) -> bool:
    if not seen.shared:
        return False
    if seen.white_is_border or (seen.indexed and len(seen.levels) < 255):
        return True
    raise InputError(
        f"{seen.example} and its set hold 0, {name_some(sorted(seen.shared)[:-1])} and 255: "
        f"{SETTLE} 'classes-void' if 255 is to be ignored, 'classes' if it is a class like the others, "
        "or 'soft' if grey means partly the object."
    )


def _chosen_classes(seen: _Evidence, label_values: str, classes: Sequence[str], example: Path | None) -> MaskEncoding:
    numbers = tuple(int(name) for name in classes if name.isdecimal())
    colours = tuple(int(name[1:], 16) for name in classes if re.fullmatch("#[0-9a-fA-F]{6}", name))
    if len(numbers) + len(colours) < len(classes) or (numbers and seen.coloured):
        kinds = "colours, as '#rrggbb'" if seen.coloured else f"numbers, such as {name_some(sorted(seen.levels))}"
        raise InputError(f"The masks, such as {example}, do not name {name_some(classes)}: give classes as {kinds}.")
    if seen.lossy:
        raise InputError(f"Classes cannot be told apart in a lossy format, as in {example}: save the masks as PNG.")
    void = label_values == "classes-void"
    if label_values == "auto" and not seen.coloured and 255 not in numbers:
        void = _white_is_void(seen)
    return MaskEncoding("colours" if seen.coloured else "classes", void=void, numbers=numbers, colours=colours)
