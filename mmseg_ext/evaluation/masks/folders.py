"""Scores of any model's saved masks."""

from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.files import StrPath
from ...io.images import IMAGE_SUFFIXES
from ...io.label_sets import LabelOptions
from ...io.predictions import MaskMaps
from ..folders import SavedMaps, files_to_score, score_each
from .overlap import THRESHOLD, lowest_byte
from .report import write_image_scores, write_plots
from .scores import MaskScores, score_mask, summarise


class SavedMasks(SavedMaps):
    def __init__(self, pred_dir: StrPath, label_dir: StrPath, labels: LabelOptions | None = None) -> None:
        super().__init__(files_to_score(pred_dir, IMAGE_SUFFIXES), label_dir, "masks", labels)
        self._maps = MaskMaps.of(list(self.paths.values()))

    def read(self, image: str) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The prediction and the label, uint8 (H, W) at the label's size, and where the label is void."""
        label, void = self.labels[image].mask()  # type: ignore[union-attr]
        return self._maps.read(self.paths[image], label.shape), label, void

    def measure(
        self, threshold: float = THRESHOLD, workers: int | None = None, title: str = "Scoring"
    ) -> dict[str, MaskScores]:
        """Each image's scores, but for those that are all void."""
        lowest_byte(threshold)  # so that its refusal blames no file

        def measure_one(image: str) -> MaskScores | None:
            prediction, label, void = self.read(image)
            return None if void is not None and void.all() else score_mask(prediction, label, void, threshold)

        images = {image: own for image, own in score_each(measure_one, self.paths, workers, title).items() if own}
        if not images:
            raise InputError("Every pixel of every label is void: check --label-values.")
        return images


def score_mask_folder(
    pred_dir: StrPath,
    label_dir: StrPath,
    csv_path: StrPath | None = None,
    plot_dir: StrPath | None = None,
    workers: int | None = None,
    *,
    threshold: float = THRESHOLD,
    labels: LabelOptions | None = None,
) -> dict[str, float]:
    """The keys of `MaskMetric`, with each image's scores in `csv_path` and the curves in `plot_dir`."""
    maps = SavedMasks(pred_dir, label_dir, labels)
    images = maps.measure(threshold, workers)
    benchmarks = {Path(label_dir).resolve().name: [(maps.paths[image].stem, own) for image, own in images.items()]}
    if csv_path:
        write_image_scores(Path(csv_path), benchmarks)
    if plot_dir:
        write_plots(Path(plot_dir), benchmarks)
    return summarise(list(images.values()))
