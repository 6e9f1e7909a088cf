"""What the server keeps of the photos on open pages. A page holds only a photo's key, and its own settings."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from ...errors import InputError
from ...io.photos import Photo, to_photo
from ..edges import EdgeResult
from ..masks import MaskResult

# Each holds some 25 bytes for each of its photo's pixels.
CAPACITY = 8
_PREVIEW_SIDE = 1200
_MARK_COLOURS = {True: (0, 170, 70), False: (220, 30, 30)}

# x and y in the photo, and whether that point is wanted.
Click = tuple[float, float, bool]


@dataclass(eq=False)
class Visit:
    """One photo, its models' results once they are asked for, and a folder for its downloads that goes when it does."""

    photo: Photo
    name: str
    folder: TemporaryDirectory
    edges: EdgeResult | None = None
    mask: MaskResult | None = None
    clicks: Sequence[Click] = field(default_factory=list)

    @property
    def preview_scale(self) -> float:
        """Small photos are enlarged, so that the marks are round."""
        return _PREVIEW_SIDE / max(self.photo.rgb.shape[:2])

    def preview(self, clicks: Sequence[Click] = ()) -> Image.Image:
        """The photo as the models see it, with a mark on each click."""
        scale, radius = self.preview_scale, _PREVIEW_SIDE // 60
        size = [max(1, round(side * scale)) for side in self.photo.rgb.shape[1::-1]]
        pixels = cv2.resize(self.photo.rgb, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        for x, y, wanted in clicks:
            centre = np.rint(np.multiply((x, y), scale)).astype(int)
            cv2.circle(pixels, centre, radius + 4, (255, 255, 255), -1, cv2.LINE_AA)
            cv2.circle(pixels, centre, radius, _MARK_COLOURS[wanted], -1, cv2.LINE_AA)
            # A plus or a minus, for those who do not tell green from red.
            for arm in np.eye(2, dtype=int)[: 1 + wanted] * (radius // 2):
                cv2.line(pixels, centre - arm, centre + arm, (255, 255, 255), 5)
        return Image.fromarray(pixels)

    def new_file(self, kind: str, suffix: str) -> Path:
        """A name that no browser has cached. The former file of this kind is deleted."""
        for former in Path(self.folder.name).glob(f"{kind}-*{suffix}"):
            former.unlink()
        return Path(self.folder.name, f"{kind}-{secrets.token_hex(8)}{suffix}")


class Visits:
    """The photos that were used last, by key. Their folders are made in `cache`."""

    def __init__(self, cache: Path) -> None:
        self._cache, self._visits, self._lock = cache, OrderedDict[str, Visit](), threading.Lock()

    def open(self, path: Path) -> str:
        try:
            photo = to_photo(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), path.name)) from None
        self._cache.mkdir(parents=True, exist_ok=True)
        key = secrets.token_hex(16)
        with self._lock:
            self._visits[key] = Visit(photo, path.stem, TemporaryDirectory(dir=self._cache))
            while len(self._visits) > CAPACITY:
                self._visits.popitem(last=False)
        return key

    def close(self, key: str) -> None:
        with self._lock:
            self._visits.pop(key, None)

    def get(self, key: str, what: str = "photo") -> Visit:
        with self._lock:
            if key not in self._visits:
                raise InputError(f"The server was restarted, or dropped this {what} for newer ones: choose it again.")
            self._visits.move_to_end(key)
            return self._visits[key]
