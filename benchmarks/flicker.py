"""How much a video's matte flickers on a still scene with noise, and how much it lags behind a moving object.

python -m benchmarks.flicker

The scenes are held-out photos of DUTS-TR. For movement, each one's object slides over a blurred copy of its photo.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from benchmarks.choosing import single_objects
from mmseg_ext.apis import MaskInferencer
from mmseg_ext.apis.steady import SteadyMatte
from mmseg_ext.io.photos import read_image

NOISE = 5
# Pixels a frame. Slow movement is the hardest to tell from noise.
SPEEDS = (0.5, 4)
Frame = tuple[np.ndarray, np.ndarray]


def sliding(rgb: np.ndarray, label: np.ndarray, speed: float, count: int) -> Iterator[Frame]:
    """Frames with their true alpha, in which the object moves to the right."""
    ground = cv2.GaussianBlur(cv2.inpaint(rgb, cv2.dilate(label.view(np.uint8), None, iterations=4), 1, 0), (0, 0), 2)
    for index in range(count):
        shift = np.array([[1, 0, speed * (index - count / 2)], [0, 1, 0]])
        front, alpha = (cv2.warpAffine(np.float32(plane), shift, label.shape[::-1]) for plane in (rgb, label))
        yield ground + alpha[..., None] * (front - ground), alpha


def mattes(masks: MaskInferencer, frames: list[np.ndarray]) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    results = masks([np.uint8((frame + random.normal(0, NOISE, frame.shape)).clip(0, 255)) for frame in frames])
    ways = {"frame by frame": results, "steady": list(map(SteadyMatte(), results))}
    return {name: np.array([result.refined for result in drawn]) / 255 for name, drawn in ways.items()}


def centres(alphas: np.ndarray) -> np.ndarray:
    return alphas.sum(1) @ np.arange(alphas.shape[2]) / alphas.sum((1, 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scenes", type=int, default=4)
    parser.add_argument("--frames", type=int, default=10)
    args = parser.parse_args()
    masks, rows = MaskInferencer("salient-rgb"), defaultdict(lambda: defaultdict(list))
    for path, label in islice(single_objects(held_out=True), args.scenes):
        rgb = read_image(path)
        for way, alphas in mattes(masks, [rgb] * args.frames).items():
            rows["Still: change a frame, in grey levels"][way].append(255 * np.abs(np.diff(alphas, axis=0)).mean())
        for speed in SPEEDS:
            frames, truth = map(np.array, zip(*sliding(rgb, label, speed, args.frames), strict=True))
            for way, alphas in mattes(masks, list(frames)).items():
                rows[f"{speed} pixels a frame: error, in grey levels"][way].append(255 * np.abs(alphas - truth).mean())
                rows[f"{speed} pixels a frame: lag, in pixels"][way].append(np.mean(centres(truth) - centres(alphas)))
    print("| | Frame by frame | Steady |\n|---|---|---|")
    for name, ways in rows.items():
        print(f"| {name} |", *(f"{np.mean(values):.3f} |" for values in ways.values()))


if __name__ == "__main__":
    main()
