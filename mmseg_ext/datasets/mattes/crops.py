"""Training crops for the matte network, composited and degraded on the fly."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmseg.registry import DATASETS
from numpy.random import Generator
from torch.utils.data import Dataset

from ...errors import InputError
from ...io.files import StrPath
from ..base import resolve_root
from . import degrading


@dataclass
class Scene:
    """One object. All arrays are uint8.

    Args:
        alpha: Its matte or label, (H, W).
        image: The photo (H, W, 3), if the object is to be seen on its own background.
        colours: Its pure colours (H, W, 3), if it is to be put on other backgrounds.
        mask: A mask model's probabilities (H, W), if there are any.
    """

    alpha: np.ndarray
    image: np.ndarray | None = None
    colours: np.ndarray | None = None
    mask: np.ndarray | None = None

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **{name: array for name, array in vars(self).items() if array is not None})

    @cached_property
    def rim(self) -> np.ndarray:
        """Some (row, column) on the outline, (N, 2)."""
        edge = cv2.morphologyEx(self.alpha, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        places = np.argwhere(edge > 40)[::5]
        return places if len(places) else np.array([self.alpha.shape]) // 2


@DATASETS.register_module()
class MatteCrops(Dataset):
    """Square crops on the rims of the scenes that `tools/matte_scenes.py` writes. A crop follows from its index.

    Args:
        data_root: See `resolve_root`. It holds a folder of scenes for each source.
        sources: For each folder's name: its `share` of the crops, the least and most `zoom`, and the share that are
            `enlarged` mattes and not probabilities. With `slack`, its labels are trusted only beyond that many pixels
            from their outline.
        backgrounds: The source whose photos serve as backgrounds.
        size: The side of a crop.
        length: The number of crops.
        seed: Another gives other crops.
    """

    metainfo = dict(classes=("background", "foreground"), palette=[[0, 0, 0], [255, 255, 255]])

    def __init__(
        self,
        data_root: StrPath,
        sources: dict[str, dict[str, Any]],
        backgrounds: str,
        size: int = 96,
        length: int = 1_000_000,
        seed: int = 0,
    ) -> None:
        self.sources, self.size, self.length, self.seed = dict(sources), size, length, seed
        self.scenes = {name: _read_scenes(resolve_root(data_root) / name) for name in {*sources, backgrounds}}
        self.backgrounds = [scene.image for scene in self.scenes[backgrounds] if scene.image is not None]
        shares = np.array([source["share"] for source in sources.values()])
        self.shares = shares / shares.sum()

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> dict[str, Any]:
        """The arguments of `MatteRefiner.forward`, without the batch."""
        rng = np.random.default_rng([self.seed, index])
        name = list(self.sources)[rng.choice(len(self.shares), p=self.shares)]
        source, scene = self.sources[name], self.scenes[name][rng.integers(len(self.scenes[name]))]
        enlarged = rng.random() < source.get("enlarged", 0)
        zoom = float(np.exp(rng.uniform(*np.log(source["zoom"])))) * (rng.uniform(1, 2.5) if enlarged else 1)
        view = self._view(scene.rim[rng.integers(len(scene.rim))] + rng.normal(0, self.size / 8 / zoom, 2), zoom, rng)
        image, alpha = self._picture(scene, view, rng)
        if enlarged:
            mask = degrading.imitate_enlargement(alpha, rng)
        else:
            mask = self._probabilities(scene, view, alpha, zoom, rng)
        weight = np.ones_like(alpha)
        if slack := source.get("slack"):
            window = np.ones((2 * round(slack * zoom) + 1,) * 2, np.uint8)
            weight -= cv2.morphologyEx(alpha, cv2.MORPH_GRADIENT, window)
        # True mattes have a little noise in their solid and clear parts.
        alpha[alpha > 0.985], alpha[alpha < 0.01] = 1, 0
        planes = np.ascontiguousarray(degrading.photograph(image, rng).transpose(2, 0, 1))
        return dict(image=planes, mask=mask[None], enlarged=enlarged, alpha=alpha[None], weight=weight[None])

    def _view(self, centre: np.ndarray, zoom: float, rng: Generator) -> np.ndarray:
        """The affine map (2, 3) from a crop, turned and perhaps mirrored, to a picture's pixels."""
        view = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1 / zoom)
        view[:, 0] *= rng.choice([-1, 1])
        view[:, 2] = centre[::-1] - view[:, :2].sum(1) * self.size / 2
        return view

    def _crop(self, pixels: np.ndarray, view: np.ndarray) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(pixels, view, (self.size, self.size), flags=flags, borderMode=cv2.BORDER_REFLECT)
        return crop / np.float32(255)

    def _picture(self, scene: Scene, view: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        alpha = self._crop(scene.alpha, view)
        if scene.image is not None and (scene.colours is None or rng.random() < 0.5):
            return degrading.recolour(self._crop(scene.image, view), rng), alpha
        assert scene.colours is not None
        front = degrading.recolour(self._crop(scene.colours, view), rng)
        if rng.random() < 0.4:
            # Enlarged objects are too smooth, and a network must not take all texture for background.
            front = (front * (1 + rng.uniform(0.2, 1) * (self._photo_crop(0.6, 1.2, rng)[..., 1:2] - 0.5))).clip(0, 1)
        back = self._background(front, rng)
        if rng.random() < 0.3:
            alpha **= np.float32(rng.uniform(1, 2))  # Thinner hair under the same mask.
        # Without these, the network would cut out whatever has the background's colour, and the reverse.
        if rng.random() < 0.35:
            front = degrading.add_markings(front, cv2.erode(alpha, np.ones((3, 3), np.uint8)) ** 4, back, rng)
        if rng.random() < 0.2:
            back = degrading.add_markings(back, np.ones_like(alpha), front, rng)
        front *= alpha[..., None]
        if rng.random() < 0.3:
            defocus = 0.4 + 2.5 * rng.random() ** 2
            front, alpha = degrading.blur(front, defocus), degrading.blur(alpha, defocus)
        return (front + (1 - alpha[..., None]) * back).clip(0, 1), alpha

    def _photo_crop(self, least_zoom: float, most_zoom: float, rng: Generator) -> np.ndarray:
        photo = self.backgrounds[rng.integers(len(self.backgrounds))]
        return self._crop(photo, self._view(rng.random(2) * photo.shape[:2], rng.uniform(least_zoom, most_zoom), rng))

    def _background(self, front: np.ndarray, rng: Generator) -> np.ndarray:
        back = degrading.recolour(self._photo_crop(0.8, 3, rng), rng)
        if rng.random() < 0.35:
            back = degrading.blur(back, rng.uniform(0.7, 4))
        if (draw := rng.random()) < 0.25:
            back += rng.uniform(0.4, 0.9) * np.float32(np.subtract(cv2.mean(front), cv2.mean(back))[:3])
        elif draw < 0.33:
            back = 0.1 * back + rng.choice([0, 0.85, 1]).item()  # A studio's backdrop.
        return back.clip(0, 1)

    def _probabilities(
        self, scene: Scene, view: np.ndarray, alpha: np.ndarray, zoom: float, rng: Generator
    ) -> np.ndarray:
        if scene.mask is not None and rng.random() < 0.75:
            mask = degrading.displace(self._crop(scene.mask, view), zoom * rng.random(), rng)
            # Where the model took another object, the rim cannot tell.
            if np.abs(mask - alpha).mean() < 0.3:
                return degrading.change_confidence(mask, rng)
        mask = degrading.imitate_model(alpha, min(zoom, 1), rng)
        return degrading.add_doubt(mask, rng) if rng.random() < 0.3 else mask


def _read_scenes(folder: Path) -> list[Scene]:
    if not (paths := sorted(folder.glob("*.npz"))):
        raise InputError(f"There are no scenes in {folder}: make them with tools/matte_scenes.py.")
    return [Scene(**np.load(path)) for path in paths]
