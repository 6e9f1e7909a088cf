"""The IoU of the object that one point or a box chooses, on DUTS images with one object.

python -m benchmarks.choosing            # 200 images of DUTS-TE
python -m benchmarks.choosing --held-out # the part of DUTS-TR that no shipped model has seen, for trying changes
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from mmseg_ext.apis import MaskInferencer
from mmseg_ext.datasets.base import stable_draw
from mmseg_ext.datasets.masks import MaskDataset
from mmseg_ext.models.prompting.sam2 import BOTTOM_RIGHT, POSITIVE, TOP_LEFT
from mmseg_ext.ops.backgrounds import object_box
from mmseg_ext.ops.regions import innermost, iou, large_regions


def single_objects(held_out: bool) -> Iterator[tuple[str, np.ndarray]]:
    """The images, in a fixed shuffled order, whose label has 99% of its pixels in one connected region."""
    dataset = MaskDataset("DUTS-TR", split="val", val_fraction=0.04) if held_out else MaskDataset("DUTS-TE")
    samples = map(dataset.get_data_info, range(len(dataset)))
    for sample in sorted(samples, key=lambda sample: stable_draw(f"choosing {Path(sample['img_path']).stem}")):
        label = cv2.imread(sample["seg_map_path"], cv2.IMREAD_GRAYSCALE) > 127
        if large_regions(label, 0.99 * label.sum()).any():
            yield sample["img_path"], label


def score(masks: MaskInferencer, path: str, label: np.ndarray) -> dict[str, float]:
    point, box, size = innermost(label), object_box(label.view(np.uint8)), label.shape[::-1]
    main = masks(path)
    maps = {
        "one point": masks.choose(main, points=[point]).probabilities > 0.5,
        "a box": masks.choose(main, box=box).probabilities > 0.5,
        "no prompt": main.probabilities > 0.5,
    }
    embedding = main.shared["scene"].whole.embedding
    logits, qualities = masks.sam.decode(embedding, [np.add(point, 0.5) / size], [POSITIVE])
    maps["SAM 2.1 alone, one point"] = cv2.resize(logits[qualities.argmax()], size) > 0
    logits, _ = masks.sam.decode(embedding, np.reshape(box, (2, 2)) / size, [TOP_LEFT, BOTTOM_RIGHT], multimask=False)
    maps["SAM 2.1 alone, a box"] = cv2.resize(logits[0], size) > 0
    return {name: iou(mask, label) for name, mask in maps.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=int, default=200)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--model", default="salient")
    args = parser.parse_args()
    masks = MaskInferencer(args.model)
    rows = [score(masks, *image) for image in islice(single_objects(args.held_out), args.images)]
    print(f"| {len(rows)} images | Mean IoU | Standard error | Median |\n|---|---|---|---|")
    for name in rows[0]:
        values = np.array([row[name] for row in rows])
        print(f"| {name} | {values.mean():.3f} | {values.std() / len(values) ** 0.5:.3f} | {np.median(values):.3f} |")


if __name__ == "__main__":
    main()
