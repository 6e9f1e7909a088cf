"""Does a model use its fourth channel? Train on scenes whose object shows only in depth, and on their RGB twin.

Run from the repository's root: python benchmarks/fourth_channel.py work_dirs/fourth_channel
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

SIZE = 96
SCENES = {"train": 400, "test": 100}
CHANNELS = ("sensor/raw", "sensor/cumulative", "none")
SCORES = ("Sm", "Dice", "MAE")
OPTIONS = {
    "model.backbone.size": "tiny",
    "model.backbone.weights": "facebook/sam2.1-hiera-tiny",
    "model.neck.in_channels": "96,192,384,768",
    "model.neck.out_channels": 32,
    "model.decode_head.in_channels": "32,32,32,32",
    "model.decode_head.channels": 32,
    "train_dataloader.batch_size": 8,
    "train_dataloader.dataset.sets": "train",
    "test_dataloader.dataset.sets": "test",
    "optim_wrapper.optimizer.lr": 2e-3,
    "train_cfg.max_epochs": 2,
    "randomness.seed": 0,
}


def blob(random: np.random.Generator) -> np.ndarray:
    """bool (SIZE, SIZE): an uneven polygon, anywhere in the picture."""
    angles = (np.arange(7) + random.uniform(0, 0.8, 7)) * 2 * np.pi / 7
    radii = random.uniform(0.15, 0.3) * random.uniform(0.6, 1.2, 7)
    points = random.uniform(0.2, 0.8, 2) + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return cv2.fillPoly(np.zeros((SIZE, SIZE), np.uint8), [np.int32(points * SIZE)], 1) > 0


def scene(random: np.random.Generator) -> dict[str, np.ndarray]:
    """Flat painted shapes on a sloping wall, and one more shape that stands out from the wall and is not painted."""
    image = np.full((SIZE, SIZE, 3), random.uniform(0, 255, 3))
    for _ in range(4):
        image[blob(random)] = random.uniform(0, 255, 3)
    mask = blob(random)
    wall = 3000 + np.tensordot(random.uniform(-4, 4, 2), np.mgrid[:SIZE, :SIZE], 1)
    depth = wall - mask * random.uniform(200, 600) + random.normal(0, 5, mask.shape)  # In millimetres.
    image = (image + random.normal(0, 8, image.shape)).clip(0, 255)
    return dict(images=np.uint8(image), depth=np.uint16(depth), masks=np.uint8(mask * 255))


def write_scenes(root: Path) -> None:
    random = np.random.default_rng(0)
    for part, count in SCENES.items():
        for number in range(count):
            for kind, pixels in scene(random).items():
                (root / part / kind).mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels).save(root / part / kind / f"{number:03}.png")


def train_and_test(root: Path, channel: str) -> dict[str, float]:
    run, config = root / channel.replace("/", "_"), Path("configs/bed_sam2/bed_sam2_hieral_duts.py")
    environment = dict(os.environ, MMSEG_EXT_DATA=str(root), BED_SIZE=str(SIZE), BED_CHANNEL=channel)
    options = [f"{key}={value}" for key, value in OPTIONS.items()]
    for command in (
        ["tools/train.py", config, "--work-dir", run, "--cfg-options", *options],
        ["tools/test.py", run / config.name, run / "epoch_2.pth", "--work-dir", run / "test", "--out", run / "maps"],
    ):
        subprocess.run([sys.executable, *command], env=environment, check=True, stdout=sys.stderr)
    return json.loads(max((run / "test").glob("*/*.json")).read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the scenes, the runs and their maps")
    root = parser.parse_args().folder.absolute()
    write_scenes(root)
    results = {channel: train_and_test(root, channel) for channel in CHANNELS}
    print("| `BED_CHANNEL` |", " | ".join(SCORES), "|\n" + "|---" * (1 + len(SCORES)) + "|")
    for channel, scores in results.items():
        print(f"| `{channel}` |", " | ".join(f"{scores[key]:.3f}" for key in SCORES), "|")


if __name__ == "__main__":
    main()
