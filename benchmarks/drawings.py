"""Score a model's line drawings of BSDS500, and measure their length. Needs the set under $MMSEG_EXT_DATA."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.__main__ import print_table
from mmseg_ext.apis import EdgeInferencer, EdgeResult
from mmseg_ext.apis.zoo import read_config
from mmseg_ext.datasets import BSDS500Dataset
from mmseg_ext.evaluation.edges.protocol import EdgeProtocol
from mmseg_ext.evaluation.edges.scores import rates
from mmseg_ext.io.labels import read_edge_labels, read_edge_map
from mmseg_ext.ops.lines import draw_strokes
from mmseg_ext.ops.stroke_options import THRESHOLDS, default_width

GRANULARITIES = (0.0, 0.5, 1.0, None)
# What `mmseg-ext score edges --no-nms` does with a binary drawing: its one threshold is a half.
BINARY = EdgeProtocol(nms=False, thresholds=1)


def saved_result(folder: Path, stem: str, thresholds: tuple[float, ...]) -> EdgeResult:
    places = ("", "alpha_0.0", "alpha_0.5", "alpha_1.0")
    final, *sides = (read_edge_map(folder / place / f"{stem}.png") for place in places)
    return EdgeResult(final, np.stack(sides), thresholds=thresholds)


def measure(result: EdgeResult, granularity: float | None, labels: np.ndarray) -> np.ndarray:
    """The benchmark's four counts, and the strokes' length in pixels."""
    strokes, shape = result.strokes(granularity), result.probabilities.shape
    counts = BINARY.count(draw_strokes(strokes, shape, default_width(shape)) / np.float32(255), labels)[1]
    return np.append(counts, sum(np.hypot(*np.diff(stroke, axis=0).T).sum() for stroke in strokes))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drawings", description=__doc__)
    parser.add_argument("--model", default="edges", help="a shipped model, or a config (default: %(default)s)")
    parser.add_argument("--checkpoint", help="the weights for a config")
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--maps", type=Path, metavar="DIR", help="its saved final maps, with alpha_0.0/ to alpha_1.0/")
    args = parser.parse_args()
    infer = None if args.maps else EdgeInferencer(args.model, args.checkpoint)
    thresholds = read_config(args.model).model.test_cfg.get("stroke_thresholds", THRESHOLDS)
    measures = []
    for image, label in BSDS500Dataset(args.split, lazy_init=True).find_pairs():
        result = infer(image) if infer else saved_result(args.maps, image.stem, thresholds)
        labels = read_edge_labels(label)
        measures.append([measure(result, granularity, labels) for granularity in GRANULARITIES])
    rows = [
        {
            "granularity": "final" if granularity is None else granularity,
            **dict(zip(("recall", "precision", "F"), (f"{rate:.4f}" for rate in rates(means[:4])), strict=True)),
            "pixels of line": round(means[4]),
        }
        for granularity, means in zip(GRANULARITIES, np.mean(measures, 0), strict=True)
    ]
    print_table(f"Drawings of {len(measures)} images of BSDS500 {args.split}", rows)


if __name__ == "__main__":
    main()
