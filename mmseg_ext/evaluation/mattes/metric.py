"""Matting errors as an mmseg metric."""

from pathlib import Path

import numpy as np
from mmengine.logging import print_log
from mmseg.registry import METRICS

from ...errors import InputError
from ...io.images import to_bytes, write_image
from ..base import PooledMetric
from ..pool import Pool
from ..tables import text_table
from .scores import score_matte, summarise_mattes


@METRICS.register_module()
class MatteMetric(PooledMetric):
    """`SAD`, `MSE`, `MAE` and `Grad` of `seg_logits` against `gt_sem_seg`, a float alpha in [0, 1].

    Samples with a `gt_trimap`, uint8 (1, H, W), are scored in its unknown band, and add `opaque` and `clear`.
    `PooledMetric` describes the arguments.
    """

    label_field = "gt_sem_seg"

    def submit(self, pool: Pool, sample: dict, probabilities: np.ndarray, label: np.ndarray) -> None:
        if label.dtype.kind != "f":
            raise InputError("The true mattes were loaded as class numbers: load them as floats, from 0 to 1.")
        trimap = sample["gt_trimap"]["data"][0].cpu().numpy() if "gt_trimap" in sample else None
        pool.submit(_score, probabilities, label[0], trimap, self.destination(sample), source=sample.get("img_path"))

    def compute_metrics(self, results: list[dict[str, float]]) -> dict[str, float]:
        scores = summarise_mattes(results)
        region = "unknown band" if "opaque" in scores else "whole image"
        print_log(f"Matte scores of {len(results)} images:\n{text_table({region: scores}, list(scores))}", "current")
        return scores


def _score(probabilities: np.ndarray, alpha: np.ndarray, trimap: np.ndarray | None, path: Path | None) -> dict:
    prediction = to_bytes(probabilities)
    if path:
        write_image(path, prediction)
    return score_matte(prediction, to_bytes(alpha), trimap)
