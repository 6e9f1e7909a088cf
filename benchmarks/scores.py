"""Our scores beside pyEdgeEval's and PySODMetrics', in CPU seconds an image on one core.

Decoding files is not timed.
"""

import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from mmseg_ext.evaluation.edges import EdgeProtocol
from mmseg_ext.evaluation.masks import score_mask, summarise
from mmseg_ext.io.files import data_root
from mmseg_ext.io.images import IMAGE_SUFFIXES, read_grey, to_bytes
from mmseg_ext.io.labels import EDGE_SUFFIXES, read_edge_labels, read_edge_map, read_mask
from mmseg_ext.io.pairing import pair_by_stem, require_files

Pairs = Sequence[tuple[np.ndarray, np.ndarray]]
TEXTURES = ((405, 228), (1280, 720))  # A tenth of the pixels, and all.


def compare(work: str, baseline: Callable[[Pairs], object], ours: Callable[[Pairs], object], pairs: Pairs) -> dict:
    ours(pairs[:1])  # loads the compiled kernels
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    row: dict = {"work": work}
    for key, score in (("baseline_s", baseline), ("ours_s", ours)):
        start = time.process_time()
        score(pairs)
        row[key] = (time.process_time() - start) / len(pairs)
    cv2.setNumThreads(threads)
    return row


def edge_rows(maps: Path | None = None, images: int = 1) -> list[dict]:
    """BSDS500 test images, with a detector's `maps` or else gradient magnitudes, and a densely textured frame."""
    from pyEdgeEval.common.binary_label.evaluate_boundaries import evaluate_boundaries_threshold_multiple_gts

    def row(work: str, pairs: Pairs, thresholds: int) -> dict:
        levels = np.arange(1, thresholds + 1) / (thresholds + 1)
        return compare(
            f"Edge scores, {work}, {thresholds} thresholds",
            lambda pairs: [
                evaluate_boundaries_threshold_multiple_gts(levels, edges.astype(float), labels > 0, apply_nms=True)
                for edges, labels in pairs
            ],
            lambda pairs: [EdgeProtocol(thresholds=thresholds).count(*pair) for pair in pairs],
            pairs,
        )

    files = require_files(data_root() / "BSDS500", EDGE_SUFFIXES, recursive=True)
    labels = [path for path in files if path.match("groundTruth/test/*")][:images]
    sources = require_files(maps, EDGE_SUFFIXES) if maps else [path for path in files if path.match("images/test/*")]
    pairs = [
        (read_edge_map(source) if maps else gradient_map(read_grey(source)), read_edge_labels(label))
        for label, (source,) in pair_by_stem(labels, sources)
    ]
    frames = {f"{width} x {height} texture": [textured_frame(height, width)] for width, height in TEXTURES}
    return [row("BSDS500", pairs, 99), *(row(work, frame, n) for work, frame in frames.items() for n in (9, 99))]


def mask_rows(images: int = 100) -> list[dict]:
    """DUTS-TE's labels, and one of them at 4K, against blurred, shifted and noisy copies."""
    import py_sod_metrics as sod

    def baseline(pairs: Pairs) -> list:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Fmeasure announces its successor
            metrics = [sod.Smeasure(), sod.Fmeasure(), sod.WeightedFmeasure(), sod.Emeasure(), sod.MAE()]
        for pair in pairs:
            for metric in metrics:
                metric.step(*pair)
        return [metric.get_results() for metric in metrics]

    def row(work: str, labels: list[np.ndarray]) -> dict:
        pairs = [(imperfect_copy(label), label) for label in labels]
        return compare(work, baseline, lambda pairs: summarise([score_mask(*pair) for pair in pairs]), pairs)

    files = require_files(data_root() / "DUTS-TE" / "DUTS-TE-Mask", IMAGE_SUFFIXES)
    labels = [read_mask(path) for path in files[:images]]
    large = [cv2.resize(label, (3840, 2160)) for label in labels[:2]]
    return [row("Mask scores, DUTS-TE", labels), row("Mask scores, 3840 x 2160", large)]


def gradient_map(grey: np.ndarray) -> np.ndarray:
    magnitude = np.hypot(*np.gradient(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 2)))
    return magnitude / magnitude.max()


def textured_frame(height: int, width: int, annotators: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """An edge map with ridges everywhere, and labels that are the outlines of similar blobs."""
    random = np.random.default_rng(0)

    def field(sigma: float) -> np.ndarray:
        smooth = cv2.GaussianBlur(random.standard_normal((height, width), np.float32), (0, 0), sigma)
        return smooth / smooth.std()

    scene = field(30)
    blobs = [np.uint8(scene + 0.05 * field(30) > 0) * np.uint8(255) for _ in range(annotators)]
    labels = np.stack([cv2.Canny(blob, 100, 200) for blob in blobs])
    return np.maximum(gradient_map(field(0.5)), gradient_map(scene > 0)), labels


def imperfect_copy(label: np.ndarray) -> np.ndarray:
    """A stand-in for a model's prediction, with some error at most pixels."""
    shifted = np.roll(label, len(label) // 50, axis=(0, 1)) / np.float32(255)
    noise = np.random.default_rng(0).normal(0, 0.02, label.shape)
    return to_bytes(cv2.blur(shifted, (9, 9)) * 0.94 + 0.03 + noise)
