"""The matte's scores beside those of the mask model's probabilities: `python -m benchmarks.mattes [--model NAME]`."""

import argparse
import sys
from collections.abc import Iterator

import cv2
import numpy as np

from mmseg_ext.apis import MaskInferencer
from mmseg_ext.apis.matting import Matting
from mmseg_ext.datasets.mattes.splits import duts_pairs, matte_photos
from mmseg_ext.evaluation.masks import score_mask, summarise
from mmseg_ext.evaluation.mattes import score_matte, summarise_mattes
from mmseg_ext.io.images import read_grey, to_bytes
from mmseg_ext.io.photos import read_image
from mmseg_ext.ops.layer_colours import object_colours

PUBLISHED = {
    "salient": {"photos MAE": 0.059, "full size MAE": 0.057, "DUTS Sm": 0.958},
    "salient-rgb": {"photos MAE": 0.089, "full size MAE": 0.090, "DUTS Sm": 0.952},
}
TOLERANCE = 0.002

Example = tuple[np.ndarray, ...]


def photos(split: str, full_size: bool) -> Iterator[Example]:
    """Photo, matte and trimap. Only the mattes exist at full size, so there the two layers are enlarged and mixed."""
    for path in matte_photos(split):
        image = read_image(path)
        alpha, trimap = (read_grey(path.parents[1] / folder / path.name) for folder in ("alpha", "trimap"))
        if full_size:
            layers = [object_colours(image, opacity) for opacity in (alpha, ~alpha)]
            alpha = read_grey(path.parents[1] / "alpha-large" / path.name)
            front, back = (cv2.resize(layer, alpha.shape[::-1], interpolation=cv2.INTER_CUBIC) for layer in layers)
            image = cv2.blendLinear(front, back, alpha / np.float32(255), ~alpha / np.float32(255))
            trimap = cv2.resize(trimap, alpha.shape[::-1], interpolation=cv2.INTER_NEAREST)
        yield image, alpha, trimap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=PUBLISHED, default="salient")
    parser.add_argument("--split", choices=("train", "val", "test"), default="test")
    parser.add_argument("--weights", help="default: the shipped network, whose published scores are then checked")
    args = parser.parse_args()
    model, matting = MaskInferencer(args.model), Matting(weights=args.weights) if args.weights else Matting()
    sets = {
        "photos": (photos(args.split, full_size=False), score_matte, summarise_mattes),
        "full size": (photos(args.split, full_size=True), score_matte, summarise_mattes),
        "DUTS": (
            ((read_image(image), read_grey(label)) for image, label in duts_pairs(args.split)),
            score_mask,
            summarise,
        ),
    }
    measured = {}
    for name, (examples, score, summary) in sets.items():
        before, after = [], []
        for image, *truth in examples:
            probabilities = model(image).probabilities
            before.append(score(to_bytes(probabilities), *truth))
            after.append(score(matting(image, probabilities), *truth))
            if score is score_matte:
                print(f"{name}, number {len(after)}: MAE {before[-1]['MAE']:.4f} -> {after[-1]['MAE']:.4f}")
        for kind, scores in (("probabilities", summary(before)), ("matte", summary(after))):
            print(f"{name}, {kind}:", *(f"{key} {value:.4f}" for key, value in scores.items()), sep="  ", flush=True)
        measured |= {f"{name} {key}": value for key, value in scores.items()}
    wrong = [key for key, value in PUBLISHED[args.model].items() if not abs(measured[key] - value) <= TOLERANCE]
    if wrong and args.split == "test" and not args.weights:
        sys.exit(f"These are not as published: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
