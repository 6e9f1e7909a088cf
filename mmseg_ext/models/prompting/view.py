"""What SAM 2 and a salient-object model together make of a prompt, in one window of a photo.

SAM 2 knows where things end, but not which of its three answers is a whole object. The salient-object model knows
whole objects and their thin parts, but only the main ones, and it joins those that touch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from ...ops.regions import distance_to, innermost, iou, large_regions, regions_within, share, territory
from .sam2 import BOTTOM_RIGHT, NEGATIVE, POSITIVE, SAM2, TOP_LEFT

# Every map here is SIDE x SIDE, and every place is in its pixels.
SIDE = 512
Point = tuple[int, int]

# These were chosen on the held-out part of DUTS-TR.
_SAME = 0.8  # The IoU at which two masks show the same thing.
_STABLE, _USABLE = 0.75, 0.6  # SAM 2's stability scores.
_MOST_CONTACT = 0.45  # The share of an object's outline that may touch another object.
_RIM = 10


class Answer(NamedTuple):
    """One mask of SAM 2's. `quality` is its predicted IoU, and `stability` how little its threshold matters."""

    probabilities: np.ndarray
    mask: np.ndarray
    quality: float
    stability: float


def to_grid(plane: np.ndarray) -> np.ndarray:
    return cv2.resize(
        plane, (SIDE, SIDE), interpolation=cv2.INTER_AREA if min(plane.shape) > SIDE else cv2.INTER_LINEAR
    )


class View:
    """uint8 `rgb` (H, W, 3), and the probabilities (H, W) of its `salient` objects. Methods give probabilities."""

    def __init__(self, sam: SAM2, rgb: np.ndarray, salient: np.ndarray) -> None:
        self._sam, self.embedding = sam, sam.embed(rgb)
        self.salient = to_grid(salient)
        self.main = self.salient > 0.5

    def salient_object(self, point: Point) -> np.ndarray | None:
        """The salient object at the point, without others that touch it. None if nothing is salient there."""
        if not self.main[point[::-1]]:
            return None
        region = regions_within(self.main, _dot(point))
        best = self._closest(point, region)
        if best.stability >= _STABLE:
            if iou(best.mask, region) < _SAME and share(region, best.mask) > _SAME:
                # Only a part of it was salient.
                return np.maximum(best.probabilities, self._only(region))
            if (neighbours := self._neighbours(best, region)) is not None:
                return self._only(region & territory(best.mask, neighbours, SIDE)) * _away(best, neighbours)
            # Something in front may cut an object in two.
            region |= regions_within(self.main, best.mask, 0.5)
        return self._only(region)

    def any_object(self, point: Point) -> np.ndarray:
        """The largest thing at the point that SAM 2 is sure of, and that is not the main object."""
        answers = self._answers([point], [POSITIVE])
        usable = [a for a in answers if a.stability >= _USABLE and a.mask[point[::-1]]]
        apart = [a for a in usable if share(a.mask, self.main) < 0.5] or usable
        best = max(apart, key=lambda a: a.mask.sum()) if apart else max(answers, key=lambda a: a.quality)
        return best.probabilities

    def boxed_object(self, box: Sequence[int], points: Sequence[Point] = ()) -> np.ndarray:
        """What the box (left, top, right, bottom) encloses. The `points` lie on it."""
        left, top, right, bottom = box
        inside = np.zeros_like(self.main)
        inside[top:bottom, left:right] = True
        corners = [(left - 0.5, top - 0.5), (right - 0.5, bottom - 0.5)]
        labels = [TOP_LEFT, BOTTOM_RIGHT, *[POSITIVE] * len(points)]
        (answer,) = self._answers([*corners, *points], labels, multimask=False)
        if (
            not points
            and answer.stability < _USABLE
            and share(answer.mask, self.main) < 0.5
            and self.main[inside].any()
        ):
            # In a loose box, SAM 2 may take the background.
            (answer,) = self._answers([*corners, innermost(self.main & inside)], [*labels, POSITIVE], multimask=False)
        enclosed = regions_within(self.main, inside, 0.9)
        _, _, width, height = cv2.boundingRect(enclosed.view(np.uint8))
        salient = self._only(regions_within(self.main, answer.mask, 0.2))
        if iou((salient > 0.5) & inside, answer.mask) >= _SAME and share(salient > 0.5, inside) > 0.9:
            found = (salient + answer.probabilities) / 2
        elif width * height > 0.3 * inside.sum() and not points:
            found = self._only(enclosed)
        else:
            found = answer.probabilities
        # A box is seldom drawn exactly.
        return found * (distance_to(inside) <= 2 + 0.03 * max(right - left, bottom - top))

    def unwanted_part(self, point: Point, chosen: np.ndarray, kept: Sequence[Point]) -> np.ndarray:
        """The largest thing at the point whose removal leaves the `kept` points, and some of the `chosen` mask."""

        def spares(mask: np.ndarray) -> bool:
            return not any(mask[place[::-1]] for place in kept) and (bool(kept) or share(chosen, mask) < _SAME)

        region = regions_within(chosen, _dot(point))
        if region.any() and spares(region) and self._neighbours(self._closest(point, region), region) is None:
            return territory(region, chosen & ~region, _RIM).astype(np.float32)
        answers = self._answers([point], [POSITIVE])
        if kept:
            answers += self._answers([point, *kept], [POSITIVE, *[NEGATIVE] * len(kept)], multimask=False)
        answers = [a for a in answers if a.mask[point[::-1]] and spares(a.mask)]
        if not answers:
            # SAM 2 sees one thing only, so the nearer point decides.
            return (region & (distance_to(_dot(point)) < distance_to(_dot(*kept)))).astype(np.float32)
        usable = [a for a in answers if a.stability >= _USABLE]
        best = max(usable, key=lambda a: (a.mask & chosen).sum()) if usable else max(answers, key=lambda a: a.stability)
        # The two models' outlines differ a little, and no sliver of the unwanted thing should stay.
        rest = chosen & ~best.mask
        cores = large_regions(_opened(rest), 0.02 * rest.sum()) | _dot(*kept)
        near = distance_to(cores)
        slivers = (near > 3) & (distance_to(best.mask) < np.minimum(near, 3 * _RIM))
        return np.maximum(best.probabilities, slivers)

    def _answers(
        self, points: Sequence[Sequence[float]], labels: Sequence[int], multimask: bool = True
    ) -> list[Answer]:
        answers, places = [], (np.asarray(points) + 0.5) / SIDE
        for logits, quality in zip(*self._sam.decode(self.embedding, places, labels, multimask), strict=True):
            stability = share(logits > -1, logits > 1)
            probabilities = expit(to_grid(logits))
            # SAM 2 leaves specks and pinholes.
            raw = probabilities > 0.5
            speck = 0.01 * raw.sum()
            mask = ~large_regions(~large_regions(raw, speck), 0.2 * speck)
            answers.append(Answer(np.where(mask == raw, probabilities, mask), mask, float(quality), stability))
        return answers

    def _closest(self, point: Point, region: np.ndarray) -> Answer:
        return max(self._answers([point], [POSITIVE]), key=lambda answer: iou(answer.mask, region))

    def _only(self, region: np.ndarray) -> np.ndarray:
        return self.salient * territory(region, self.main & ~region, _RIM)

    def _neighbours(self, answer: Answer, region: np.ndarray) -> np.ndarray | None:
        """The rest of a salient region, if that is other objects and not more of the answer's."""
        rest = large_regions(_opened(region & ~answer.mask), 0.1 * answer.mask.sum())
        if answer.stability < _STABLE or iou(answer.mask, region) >= _SAME or not rest.any():
            return None
        distance = distance_to(answer.mask)
        if share((distance > 4) & (distance <= 8), region) > _MOST_CONTACT:
            return None
        # Asked from the other side, SAM 2 must see two things as well.
        other = self._closest(innermost(rest), region)
        return rest if share(answer.mask, other.mask) < 0.1 else None


def _dot(*points: Point) -> np.ndarray:
    mask = np.zeros((SIDE, SIDE), bool)
    for x, y in points:
        mask[y, x] = True
    return mask


def _opened(mask: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8)).view(bool)


def _away(answer: Answer, neighbours: np.ndarray) -> np.ndarray:
    """SAM 2's outline near the neighbours, and 1 elsewhere."""
    return np.maximum(answer.probabilities, (distance_to(neighbours) / _RIM - 1).clip(0, 1))
