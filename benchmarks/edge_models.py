"""Score an edge model over its whole range, and check a shipped one's published scores.

python -m benchmarks.edge_models edges
python -m benchmarks.edge_models CHECKPOINT --split val    # BSDS500's `val` and a tenth of BIPED's training images
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from mmengine.dataset import BaseDataset

from mmseg_ext.apis import EdgeInferencer, EdgeResult
from mmseg_ext.datasets.edges import BIPEDDataset, BSDS500Dataset
from mmseg_ext.datasets.transforms.loading import LoadEdgeLabels
from mmseg_ext.engine.memory import keep_freed_memory
from mmseg_ext.evaluation.edges.protocol import EdgeProtocol, crispness
from mmseg_ext.evaluation.edges.scores import edge_scores, rates
from mmseg_ext.io.images import to_bytes
from mmseg_ext.shipped import ZOO

USUAL, SPARSEST = EdgeProtocol(), EdgeProtocol(annotators="sparsest")
# What `mmseg-ext score edges --no-nms` does with a binary drawing: its one threshold is a half.
BINARY = EdgeProtocol(nms=False, thresholds=1)
TOLERANCE = 0.002

Scored = Iterable[tuple[EdgeResult, np.ndarray]]


def predictions(infer: EdgeInferencer, dataset: BaseDataset) -> Iterator[tuple[EdgeResult, np.ndarray]]:
    for info in map(dataset.get_data_info, range(len(dataset))):
        yield infer(info["img_path"]), LoadEdgeLabels()(info)["gt_edges"]


def _count(protocol: EdgeProtocol, edges: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return protocol.count(to_bytes(edges) / np.float32(255), labels)


def _explained(coarse: np.ndarray, fine: np.ndarray) -> float:
    """The share of the coarse map's variance that the best tone curve of the fine map explains."""
    levels = to_bytes(fine).ravel()
    curve = np.bincount(levels, coarse.ravel()) / np.bincount(levels).clip(1)
    return float(curve[levels].var() / coarse.var())


def bsds_scores(results: Scored) -> dict[str, float]:
    seen = defaultdict(list)
    for result, labels in results:
        seen["final"].append(_count(USUAL, result.probabilities, labels))
        seen["final, sparsest"].append(_count(SPARSEST, result.probabilities, labels))
        seen["coarse, sparsest"].append(_count(SPARSEST, result.at(0), labels))
        seen["drawing"].append(BINARY.count(np.array(result.to_image(0.5, lines=True)) / np.float32(255), labels)[1])
        drawings = map(result.strokes, (0, 0.5, 1))
        seen["lengths"].append([sum(np.hypot(*np.diff(x, axis=0).T).sum() for x in strokes) for strokes in drawings])
        seen["crispness"].append(crispness(result.probabilities))
        seen["explained"].append(_explained(result.at(0), result.at(1)))
    final, before, after = (edge_scores(np.array(seen[k])) for k in ("final", "final, sparsest", "coarse, sparsest"))
    growth = [longer / shorter for shorter, longer in pairwise(np.mean(seen["lengths"], 0))]
    return {
        **{f"BSDS500 {key}": value for key, value in final.items()},
        "Crispness": np.mean(seen["crispness"]),
        "ODS against the sparsest annotator: granularity 0, less the final map": after["ODS"] - before["ODS"],
        "F of the drawing at 0.5": rates(np.sum(seen["drawing"], 0))[-1],
        "Length of line at 0.5, over that at 0": growth[0],
        "Length of line at 1, over that at 0.5": growth[1],
        "Variance at 0 that a tone curve of 1 explains": np.mean(seen["explained"]),
    }


def biped_scores(results: Scored) -> dict[str, float]:
    scores = edge_scores(np.array([_count(USUAL, result.at(1), labels) for result, labels in results]))
    return {f"BIPED {key}": scores[key] for key in ("ODS", "OIS", "AP")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="a shipped model's name, or a checkpoint")
    parser.add_argument("--split", choices=("val", "test"), default="test")
    args = parser.parse_args()
    keep_freed_memory()
    infer = EdgeInferencer(args.model)
    biped = BIPEDDataset("test") if args.split == "test" else BIPEDDataset("train", split="val")
    scores = bsds_scores(predictions(infer, BSDS500Dataset([args.split]))) | biped_scores(predictions(infer, biped))
    print(f"| | {args.model} |\n|---|---|", *(f"| {key} | {value:.4f} |" for key, value in scores.items()), sep="\n")
    published = ZOO[args.model].scores if args.model in ZOO and args.split == "test" else {}
    if wrong := [key for key, value in published.items() if not abs(scores[key] - value) <= TOLERANCE]:
        sys.exit(f"These are not as published: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
