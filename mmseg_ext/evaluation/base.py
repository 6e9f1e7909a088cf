"""What the edge and the mask metric share."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric

from ..errors import InputError
from ..io.files import StrPath
from .pool import Pool


class PooledMetric(BaseMetric):
    """Scores each image on a thread while the model goes on. Each rank scores its own, one result an image.

    Args:
        output_dir: Where to save the probability maps, as `<stem>.png`, and the reports.
        keep_results: Accepted because `tools/test.py --out` passes it; `output_dir` alone decides.
        workers: Threads; by default the machine's cores, shared among its ranks.
    """

    default_prefix = ""
    label_field: str

    def __init__(
        self,
        output_dir: StrPath | None = None,
        keep_results: bool = False,
        workers: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.output_dir = None if output_dir is None else Path(output_dir)
        self.workers = workers
        self._pool: Pool | None = None
        self._saved_from: dict[Path, str] = {}

    @abstractmethod
    def submit(self, pool: Pool, sample: dict, probabilities: np.ndarray, label: np.ndarray) -> None:
        """Give the pool one job for the sample, whose probabilities are (H, W) and whose label is (N, H, W)."""

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self._pool = self._pool or Pool(self.workers)
        for sample in data_samples:
            source = sample.get("img_path", "A sample")
            if self.label_field not in sample:
                raise InputError(f"{source} has no {self.label_field}: load labels in the test pipeline.")
            label = sample[self.label_field]["data"].cpu().numpy()
            probabilities = foreground(sample["seg_logits"]["data"])
            if probabilities.shape != label.shape[1:]:
                raise InputError(
                    f"{source} has a prediction of {probabilities.shape} but a label of {label.shape[1:]}: "
                    "keep labels at their image's own size, by loading them after any resizing."
                )
            if not np.isfinite(probabilities).all():
                raise InputError(f"The prediction for {source} is not finite: check that training converged.")
            self.submit(self._pool, sample, probabilities, label)

    def evaluate(self, size: int) -> dict:
        pool, self._pool = self._pool, None
        if pool:
            self.results.extend(pool.finish())
        return super().evaluate(size)

    def destination(self, sample: dict, subfolder: str = "") -> Path | None:
        """Where the sample's map is to be saved, if anywhere."""
        if self.output_dir is None:
            return None
        source = sample["img_path"]
        path = self.output_dir / subfolder / f"{Path(source).stem}.png"
        if (other := self._saved_from.setdefault(path, source)) != source:
            raise InputError(f"{other} and {source} would both be saved as {path}: rename one.")
        return path


def foreground(seg_logits: torch.Tensor) -> np.ndarray:
    """In mmseg one channel already holds probabilities, and two hold logits."""
    if len(seg_logits) > 2:
        raise InputError(f"This metric scores two classes, but the model has {len(seg_logits)}: use IoUMetric.")
    scores = seg_logits.detach().float()
    return (scores if len(scores) == 1 else scores.softmax(0))[-1].cpu().numpy()
