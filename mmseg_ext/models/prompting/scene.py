"""Choosing an object in a photo: each point or box is answered on the whole photo, and again close up if need be."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeGuard

import cv2
import numpy as np

from ...ops.regions import iou, share
from .prompt import Prompt
from .sam2 import SAM2
from .view import SIDE, Point, View, to_grid

# An object whose window has less than this share of the photo is looked at close up.
_SMALL = 0.15
# A window reaches this far past its object, as a share of the object's size.
_CONTEXT = 0.35
# A window that cuts its object is widened, and tried again.
_CLOSE_UPS = 2
_REMEMBERED = 32


class Window(NamedTuple):
    """A part of the photo, in its pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def point(self, x: float, y: float) -> Point:
        """The pixel of a view that holds the photo's pixel (x, y)."""
        x, y = ((np.array([x, y]) + 0.5 - self[:2]) * SIDE / self.size).clip(0, SIDE - 1)
        return int(x), int(y)

    def box(self, box: Sequence[float]) -> list[int]:
        corners = (np.reshape(box, (2, 2)) - self[:2]) * SIDE / self.size
        return np.clip([np.floor(corners[0]), np.ceil(corners[1])], 0, SIDE).astype(int).ravel().tolist()


class Piece(NamedTuple):
    """Probabilities (SIDE, SIDE) that cover a window."""

    window: Window
    probabilities: np.ndarray


class Scene:
    """One photo, uint8 `rgb` (H, W, 3), with its embedding and the answers given so far.

    Args:
        salient: The probabilities (H, W) of the main objects.
        find_salient: Gives those for any part of the photo. Without it, close-ups have SAM 2 alone.
    """

    def __init__(
        self,
        sam: SAM2,
        rgb: np.ndarray,
        salient: np.ndarray,
        find_salient: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        self._sam, self._rgb, self._salient, self._find_salient = sam, rgb, salient, find_salient
        self._frame = Window(0, 0, *salient.shape[::-1])
        self.whole = View(sam, rgb, salient)
        self._pieces: dict[tuple, Piece] = {}

    def choose(self, prompt: Prompt) -> np.ndarray:
        """float32 probabilities (H, W): the box's object and each point's, less the things at the `not_points`."""
        chosen = np.zeros_like(self._salient) if prompt.box or prompt.points else self._salient.copy()
        if prompt.box:
            left, top, right, bottom = prompt.box
            inside = tuple((x, y) for x, y in prompt.points if left <= x < right and top <= y < bottom)
            _add(chosen, self._recall(self._in_box, prompt.box, inside))
        for x, y in prompt.points:
            if chosen[y, x] <= 0.5:
                _add(chosen, self._recall(self._at_point, (x, y)))
        kept = [self._frame.point(*point) for point in prompt.points]
        for x, y in prompt.not_points:
            if chosen[y, x] > 0.5:
                unwanted = self.whole.unwanted_part(self._frame.point(x, y), to_grid(chosen) > 0.5, kept)
                chosen *= cv2.resize(1 - unwanted, self._frame.size)
        return chosen

    def _recall(self, find: Callable[..., Piece], *prompt: tuple) -> Piece:
        """A page sends all its clicks again with each new one."""
        if (piece := self._pieces.get(prompt)) is None:
            if len(self._pieces) >= _REMEMBERED:
                self._pieces.clear()
            piece = self._pieces[prompt] = find(*prompt)
        return piece

    def _at_point(self, point: Point) -> Piece:
        if (salient := self.whole.salient_object(self._frame.point(*point))) is None:
            return self._other_object(point)
        first = Piece(self._frame, salient)
        if self._is_small(window := self._around(self._bounds(first, point))):
            found = self._view(window).salient_object(window.point(*point))
            if self._is_whole(found, window) and iou(found > 0.5, self._seen_in(window, first)) > 0.5:
                return Piece(window, found)
        return first

    def _other_object(self, point: Point) -> Piece:
        """SAM 2's answer may be only a part. Close up, and without the main objects, the whole is salient."""
        first = best = around = Piece(self._frame, self.whole.any_object(self._frame.point(*point)))
        for _ in range(_CLOSE_UPS):
            if (window := self._around(self._bounds(around, point))) == self._frame:
                break
            view, place = self._view(window, hide_main=True), window.point(*point)
            before, found = self._seen_in(window, first), view.salient_object(place)
            if self._is_whole(found, window) and share(before, found > 0.5) > 0.5:
                return Piece(window, found)
            if self._is_whole(other := view.any_object(place), window) and share(before, other > 0.5) > 0.7:
                best = Piece(window, other)
            if found is None or self._is_whole(found, window):
                break
            around = Piece(window, found)
        return best

    def _in_box(self, box: tuple, points: Sequence[Point]) -> Piece:
        window = self._around(box)
        window, view = (window, self._view(window)) if self._is_small(window) else (self._frame, self.whole)
        return Piece(window, view.boxed_object(window.box(box), [window.point(*point) for point in points]))

    def _view(self, window: Window, hide_main: bool = False) -> View:
        rgb, salient = np.ascontiguousarray(self._rgb[window.slices]), self._salient[window.slices]
        if self._find_salient:
            salient = self._find_salient(rgb) * (1 - salient if hide_main else 1)
        return View(self._sam, rgb, salient)

    def _bounds(self, piece: Piece, point: Point) -> np.ndarray:
        """The box around a piece and a point, in the photo's pixels."""
        x, y, width, height = cv2.boundingRect((piece.probabilities > 0.5).view(np.uint8))
        corners = np.array([[x, y], [x + width, y + height]]) * piece.window.size / SIDE + piece.window[:2]
        corners = corners if width else np.array([point])
        return np.concatenate([np.min([*corners, point], 0), np.max([*corners, np.add(point, 1)], 0)])

    def _around(self, box: Sequence[float] | np.ndarray) -> Window:
        low, high = np.reshape(box, (2, 2))
        reach = np.maximum(_CONTEXT * (high - low + max(high - low)) / 2, 16)
        low, high = np.maximum(low - reach, 0), np.minimum(np.ceil(high + reach), self._frame.size)
        return Window(*map(int, (*low, *high)))

    def _is_small(self, window: Window) -> bool:
        return bool(np.prod(window.size) < _SMALL * self._salient.size)

    def _is_whole(self, probabilities: np.ndarray | None, window: Window) -> TypeGuard[np.ndarray]:
        """Whether there is an object, and it leaves the window only at the photo's edge."""
        if probabilities is None:
            return False
        edges = probabilities[:, 0], probabilities[0], probabilities[:, -1], probabilities[-1]
        return all(a == b or np.mean(edge > 0.5) < 0.05 for edge, a, b in zip(edges, window, self._frame, strict=True))

    def _seen_in(self, window: Window, piece: Piece) -> np.ndarray:
        left, top, right, bottom = self._frame.box(window)
        return to_grid(piece.probabilities[top:bottom, left:right]) > 0.5


def _add(chosen: np.ndarray, piece: Piece) -> None:
    part = chosen[piece.window.slices]
    np.maximum(part, cv2.resize(piece.probabilities, piece.window.size).clip(0, 1), out=part)
