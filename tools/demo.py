"""Train and score SAUGE on generated shapes, then run the shipped models on a real photo."""

import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from skimage import data

REPOSITORY = Path(__file__).resolve().parents[1]
CONFIG = REPOSITORY / "configs/sauge/sauge_vitb_demo.py"
OUT = Path("work_dirs/demo").resolve()
HEIGHT, WIDTH = 192, 256


def outline(regions: np.ndarray) -> np.ndarray:
    across = np.diff(regions, axis=1, append=regions[:, -1:]) != 0
    down = np.diff(regions, axis=0, append=regions[-1:]) != 0
    return np.uint8(across | down) * 255


def write_shapes(folder: Path, count: int = 30) -> None:
    """Overlapping ellipses, with three labels each: of the large ones, of the middling too, and of all."""
    random = np.random.default_rng(0)
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for index in range(count):
        regions, last_shapes = np.zeros((HEIGHT, WIDTH), np.uint8), []
        for level, radius in enumerate((60, 25, 9)):
            for _ in range(2 + level):
                axes = radius * random.uniform(1.4, 2.6, 2)
                ellipse = (random.uniform(0, (WIDTH, HEIGHT)).tolist(), axes.tolist(), random.uniform(0, 180))
                cv2.ellipse(regions, ellipse, int(regions.max()) + 1, -1)
            last_shapes.append(regions.max())
        for level, last in enumerate(last_shapes):
            cv2.imwrite(str(folder / f"labels/{index}.{level}.png"), outline(regions * (regions <= last)))
        colours = random.uniform(20, 235, (regions.max() + 1, 3))[regions]
        image = cv2.GaussianBlur(colours, (3, 3), 0) + random.normal(0, 5, colours.shape)
        cv2.imwrite(str(folder / f"images/{index}.png"), image.clip(0, 255).astype(np.uint8))


def run(*command: object) -> None:
    print("+ python", *command, flush=True)
    environment = {**os.environ, "MMSEG_EXT_DATA": str(OUT / "data"), "MMSEG_EXT_CACHE": str(OUT / "cache")}
    if status := subprocess.call([sys.executable, *map(str, command)], env=environment):
        sys.exit(status)


def main() -> None:
    write_shapes(OUT / "data/shapes")
    run(REPOSITORY / "tools/train.py", CONFIG, "--work-dir", OUT)
    checkpoint = (OUT / "last_checkpoint").read_text()
    run(REPOSITORY / "tools/test.py", CONFIG, checkpoint, "--work-dir", OUT, "--show-dir", OUT / "shapes")

    photo = OUT / "cat.png"
    cv2.imwrite(str(photo), data.chelsea()[..., ::-1])
    run("-m", "mmseg_ext", "edges", photo, "-o", OUT / "edges", "--granularity", 0, 0.5, 1)
    run("-m", "mmseg_ext", "mask", photo, "-o", OUT / "cutout", "--cutout")
    print(f"The pictures are in shapes/, edges/ and cutout/ under {OUT}")


if __name__ == "__main__":
    main()
