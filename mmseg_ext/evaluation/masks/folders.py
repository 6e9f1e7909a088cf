"""Scores of any model's saved masks."""

from pathlib import Path

import numpy as np

from ...io.files import StrPath
from ...io.images import IMAGE_SUFFIXES, read_grey, to_8_bits
from ...io.labels import read_mask
from ...io.pairing import check_same_size, without_noncam
from ..folders import files_to_score, pair_predictions, score_pairs
from .overlap import THRESHOLD
from .report import write_image_scores, write_plots
from .scores import MaskScores, score_mask, summarise


def score_mask_folder(
    pred_dir: StrPath,
    label_dir: StrPath,
    csv_path: StrPath | None = None,
    plot_dir: StrPath | None = None,
    workers: int | None = None,
    threshold: float = THRESHOLD,
) -> dict[str, float]:
    """The keys of `MaskMetric`, with each image's scores in `csv_path` and the curves in `plot_dir`."""
    pairs = pair_predictions(_masks(pred_dir), _masks(label_dir))
    check_same_size(pairs)
    images = score_pairs(_score_files, [(*pair, threshold) for pair in pairs], workers)
    benchmarks = {Path(label_dir).resolve().name: images}
    if csv_path:
        write_image_scores(Path(csv_path), benchmarks)
    if plot_dir:
        write_plots(Path(plot_dir), benchmarks)
    return summarise([scores for _, scores in images])


def _masks(folder: StrPath) -> list[Path]:
    return without_noncam(files_to_score(folder, IMAGE_SUFFIXES))


def _read(path: Path) -> np.ndarray:
    pixels = to_8_bits(read_grey(path))
    return pixels * np.uint8(255) if pixels.max() == 1 else pixels


def _score_files(prediction: Path, labels: list[Path], threshold: float) -> tuple[str, MaskScores]:
    return prediction.stem, score_mask(_read(prediction), read_mask(labels[0]), None, threshold)
