"""Edge labels from pictures and `.mat` files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from .label_pictures import NOISE, Picture, as_bytes, is_flat, read_label, survey_labels
from .mask_survey import SETTLE
from .mat import is_mat, read_mat_labels

EDGE_VALUES = ("auto", "bright", "dark")
_SURVEYED = 16
# Lines are thinner than this, so where a good part of the ink is thicker, it fills regions.
_REGION_SIDE = 7


@dataclass(frozen=True)
class EdgeEncoding:
    """How a set's pictures become edge labels.

    Args:
        dark: Dark lines on white paper.
        soft: Grey is the annotators' mean. Otherwise every mark is a sure edge.
        peak: The set's strongest mark.
        inferred: Whether `dark` comes from a survey, which a file outside of it may contradict.
    """

    dark: bool = False
    soft: bool = True
    peak: int = 255
    alpha: bool = False
    inferred: bool = False

    def __str__(self) -> str:
        lines = "in the alpha channel" if self.alpha else "dark on white" if self.dark else "bright on dark"
        return f"{'soft' if self.soft else 'binary'} edges, {lines}"


def edge_encoding(files: Sequence[Path], label_values: str = "auto") -> EdgeEncoding | None:
    """How to read these edge labels, or None if they are filled masks."""
    alpha, pictures = survey_labels([file for file in files if not is_mat(file)], _SURVEYED)
    lightness, ink, filled, graded, peaks = [], 0, 0, False, []
    for picture in pictures:
        levels = picture.levels
        paper, span = _commonest(levels), int(levels.max()) - int(levels.min())
        marked = np.abs(levels.astype(np.int32) - paper) > span / 32
        ink += int(np.count_nonzero(marked))
        filled += int(np.count_nonzero(marked & is_flat(levels, _REGION_SIDE)))
        # Edges are the minority, so the commonest level is the paper's.
        lightness.append(paper > levels.min() + span / 2)
        graded |= picture.colours is None and picture.palette is None and _has_several_marks(levels)
        peaks.append(span)
    if label_values == "auto" and filled > ink / 4:
        return None
    dark = label_values == "dark" or (label_values == "auto" and sum(lightness) > len(lightness) / 2)
    peak = max(peaks, default=255)
    # A whole set that stays near black holds numbers, not means.
    return EdgeEncoding(dark, graded and NOISE < peak <= 255, min(peak, 255), alpha, label_values == "auto")


@dataclass(frozen=True)
class EdgeFiles:
    """One image's label files: each holds one annotator or, as a `.mat`, several."""

    paths: tuple[Path, ...]
    encoding: EdgeEncoding

    @property
    def path(self) -> Path:
        return self.paths[0]

    def edges(self) -> np.ndarray:
        """uint8 (N, H, W), one plane an annotator, 0 or 255; a soft label is one plane with grey values."""
        planes = []
        for path in self.paths:
            planes += read_mat_labels(path) if is_mat(path) else [self._plane(read_label(path, self.encoding.alpha))]
        if len({plane.shape for plane in planes}) > 1:
            names = ", ".join(map(str, self.paths))
            raise InputError(f"The annotations in {names} differ in size: save them at one size.")
        return np.stack(planes)

    def _plane(self, picture: Picture) -> np.ndarray:
        encoding = self.encoding
        marks = _without_paper(picture, encoding.dark)
        if picture.colours is not None:
            plane = as_bytes(marks > min(marks.max() // 2, 2 * NOISE - 1))
        elif picture.lossy:  # Ringing would pass for a soft label, with faint edges everywhere.
            plane = as_bytes(marks > encoding.peak / 2)
        elif marks.dtype != np.uint8 or picture.palette is not None or (marks.max() == 1 and not encoding.dark):
            plane = as_bytes(marks > 0)
        elif encoding.soft or (encoding.peak > NOISE and _has_several_marks(marks)):
            plane = marks
        else:
            plane = as_bytes(marks > 0)
        if encoding.inferred and np.count_nonzero(plane > 127) > plane.size / 2:
            raise InputError(
                f"{picture.path} would be mostly edges, in a set read as {encoding}: "
                f"save them all alike, or {SETTLE} 'bright' or 'dark'."
            )
        return plane


def _without_paper(picture: Picture, dark: bool) -> np.ndarray:
    """The strength of the marks, with paper at exactly 0 even where it is not quite black or white."""
    levels = picture.levels
    if not dark:
        floor = levels.min()
        if picture.colours is not None and floor > NOISE:
            raise InputError(f"{picture.path} is in colour with no black background: save it as white on black.")
        return levels - floor if floor <= NOISE else levels
    if picture.colours is not None:
        levels = picture.colours.min(axis=2)
    # Scanned paper varies about as far below its usual level as above.
    usual, lightest = _commonest(levels), int(levels.max())
    paper = max(1, 2 * usual - lightest if lightest - usual <= NOISE else lightest)
    return np.rint((paper - levels.astype(np.float32)).clip(0) * (255 / paper)).astype(np.uint8)


def _commonest(levels: np.ndarray) -> int:
    values, counts = np.unique(levels, return_counts=True)
    return int(values[counts.argmax()])


def _has_several_marks(levels: np.ndarray) -> bool:
    return bool(((levels > levels.min()) & (levels < levels.max())).any())
