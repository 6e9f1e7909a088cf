"""Scores of any model's saved masks."""

from pathlib import Path

from ...io.files import StrPath
from ...io.images import IMAGE_SUFFIXES, read_grey, to_8_bits
from ...io.labels import read_mask
from ...io.pairing import check_same_size, without_noncam
from ..folders import files_to_score, pair_predictions, score_pairs
from .report import write_csv, write_plots
from .scores import MaskScores, score_mask, summarise


def score_mask_folder(
    pred_dir: StrPath,
    label_dir: StrPath,
    csv_path: StrPath | None = None,
    plot_dir: StrPath | None = None,
    workers: int | None = None,
) -> dict[str, float]:
    """The keys of `MaskMetric`, with each image's scores in `csv_path` and the curves in `plot_dir`."""
    pairs = pair_predictions(_masks(pred_dir), _masks(label_dir))
    check_same_size(pairs)
    images = score_pairs(_score_files, pairs, workers)
    benchmarks = {Path(label_dir).resolve().name: images}
    if csv_path:
        write_csv(Path(csv_path), benchmarks)
    if plot_dir:
        write_plots(Path(plot_dir), benchmarks)
    return summarise([scores for _, scores in images])


def _masks(folder: StrPath) -> list[Path]:
    return without_noncam(files_to_score(folder, IMAGE_SUFFIXES))


def _score_files(prediction: Path, labels: list[Path]) -> tuple[str, MaskScores]:
    return prediction.stem, score_mask(to_8_bits(read_grey(prediction)), read_mask(labels[0]))
