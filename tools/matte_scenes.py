"""Write the scenes that configs/matte/ trains on, from Mattes and DUTS-TR under the data root. See docs/matte.md."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from mmseg_ext.apis import MaskInferencer
from mmseg_ext.datasets.mattes.crops import Scene
from mmseg_ext.datasets.mattes.drawing import KINDS, draw_object
from mmseg_ext.datasets.mattes.splits import duts_pairs, matte_photos
from mmseg_ext.io.files import data_root
from mmseg_ext.io.images import read_grey, to_bytes
from mmseg_ext.io.photos import read_image
from mmseg_ext.ops.layer_colours import object_colours


def scenes(model: MaskInferencer, rng: np.random.Generator) -> Iterator[tuple[str, Scene]]:
    """Each scene, with the name of its source."""

    def predict(image: np.ndarray) -> np.ndarray:
        return to_bytes(model(image).probabilities)

    def predict_composite(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        # Blurred, so that the background's own object does not stand out.
        photo = cv2.GaussianBlur(labelled[rng.integers(len(labelled))][0], (0, 0), rng.uniform(2, 5))
        opacity = alpha / np.float32(255)
        return predict(cv2.blendLinear(colours, cv2.resize(photo, alpha.shape[::-1]), opacity, 1 - opacity))

    labelled = [(read_image(image), read_grey(label)) for image, label in duts_pairs("objects")]
    for image, label in labelled:
        yield "labelled", Scene(label, image)
    for path, label_path in duts_pairs("train"):
        yield "predicted", Scene(read_grey(label_path), image := read_image(path), mask=predict(image))
    for path in matte_photos("train"):
        image, alpha = read_image(path), read_grey(path.parents[1] / "alpha" / path.name)
        colours = object_colours(image, alpha)
        masks = [predict(image), predict(image[:, ::-1].copy())[:, ::-1]]
        for mask in masks + [predict_composite(colours, alpha) for _ in range(2)]:
            yield "photos", Scene(alpha, image, colours, mask)
        large = read_grey(path.parents[1] / "alpha-large" / path.name)
        large = cv2.resize(large, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
        yield "large", Scene(large, colours=cv2.resize(colours, large.shape[::-1], interpolation=cv2.INTER_CUBIC))
    big = [(image, label) for image, label in labelled if 0.15 < label.mean() / 255 < 0.6]
    for index, (image, label) in enumerate(big[:96]):
        colours, alpha = draw_object(image, label, KINDS[index % len(KINDS)], rng)
        yield "drawn", Scene(alpha, colours=colours, mask=predict_composite(colours, alpha) if index < 66 else None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=data_root() / "matte-scenes")
    out = parser.parse_args().out
    for number, (source, scene) in enumerate(tqdm(scenes(MaskInferencer("salient-rgb"), np.random.default_rng(0)))):
        scene.save(out / source / f"{number:04}.npz")
