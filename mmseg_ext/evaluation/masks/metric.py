"""Salient-object scores as an mmseg metric."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log
from mmseg.registry import METRICS

from ...errors import InputError
from ...io.images import to_bytes, write_image
from ..base import PooledMetric
from ..pool import Pool
from ..tables import flatten
from .overlap import THRESHOLD, lowest_byte
from .report import mask_tables, write_image_scores, write_plots
from .scores import KEYS, MaskScores, score_mask, summarise


@dataclass
class _Result:
    benchmark: str
    name: str
    scores: MaskScores | None  # None if every pixel is ignored
    ignores: bool
    has_object: bool


@METRICS.register_module()
class MaskMetric(PooledMetric):
    """The scores of `seg_logits` against `gt_sem_seg`, as `<dataset_name>/Sm` if there are several benchmarks.

    Args:
        columns: The scores in the logged table. Tables of camouflaged objects have `wF` in place of `maxF`.
        ignore_index: The label value that is left out of every score.
        csv, plots: Also write `scores.csv`, and the curves, to `output_dir`.
        threshold: The probability at which `Dice` and its kin are taken.

    `PooledMetric` describes the other arguments.
    """

    label_field = "gt_sem_seg"

    def __init__(
        self,
        columns: Sequence[str] = ("Sm", "maxF", "meanE", "MAE"),
        ignore_index: int = 255,
        csv: bool = False,
        plots: bool = False,
        threshold: float = THRESHOLD,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not set(columns) <= set(KEYS):
            raise InputError(f"The columns {columns} are not all scores: choose from {', '.join(KEYS)}.")
        if (csv or plots) and self.output_dir is None:
            raise InputError("The CSV and the plots need a folder: pass --out, or set the metric's output_dir.")
        lowest_byte(threshold)  # refused now, not after an epoch
        self.threshold = threshold
        self.columns, self.ignore_index, self.csv, self.plots = columns, ignore_index, csv, plots

    def submit(self, pool: Pool, sample: dict, probabilities: np.ndarray, label: np.ndarray) -> None:
        benchmark, name = sample.get("dataset_name") or "", Path(sample.get("img_path") or "").stem
        pool.submit(self._score, benchmark, name, probabilities, label[0], self.destination(sample, benchmark))

    def compute_metrics(self, results: list[_Result]) -> dict[str, float]:
        benchmarks = defaultdict(list)
        if any(result.ignores for result in results) and not any(result.has_object for result in results):
            raise InputError(
                f"No label has an object, and {self.ignore_index} means 'ignore': "
                "save the masks as 0 and 1, or read them with this plugin's mask loader."
            )
        for result in results:
            if result.scores:
                benchmarks[result.benchmark].append((result.name, result.scores))
        scores = {name: summarise([image for _, image in images]) for name, images in benchmarks.items()}
        rows = {f"{name} ({len(benchmarks[name])} images)".strip(): own for name, own in scores.items()}
        print_log(f"Mask scores:\n{mask_tables(rows, self.columns, self.threshold)}", logger="current")
        if self.output_dir and self.csv:
            write_image_scores(self.output_dir / "scores.csv", benchmarks)
        if self.output_dir and self.plots:
            write_plots(self.output_dir, benchmarks)
        return next(iter(scores.values())) if len(scores) == 1 else flatten(scores)

    def _score(
        self, benchmark: str, name: str, probabilities: np.ndarray, label: np.ndarray, path: Path | None
    ) -> _Result:
        prediction = to_bytes(probabilities)
        if path:
            write_image(path, prediction)
        ignored = label == self.ignore_index
        if ((label < 0) | (label > 1))[~ignored].any():
            raise InputError(f"The label of {name} has more than two classes: save it as 0 and 1.")
        mask = to_bytes(np.where(ignored, 0, label))
        scores = None if ignored.all() else score_mask(prediction, mask, ignored, self.threshold)
        return _Result(benchmark, name, scores, bool(ignored.any()), bool(mask.any()))
