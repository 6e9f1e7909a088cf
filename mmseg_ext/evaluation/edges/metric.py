"""The Berkeley benchmark as an mmseg metric."""

from pathlib import Path
from typing import Any

import numpy as np
from mmseg.registry import METRICS

from ...errors import InputError
from ...io.images import clear_if_faint, to_bytes, write_image
from ...ops.granularity import blend
from ..base import PooledMetric
from ..pool import Pool
from .protocol import EdgeProtocol
from .report import alpha_folders, report


@METRICS.register_module()
class EdgeMetric(PooledMetric):
    """`ODS`, `OIS`, `AP` and `AP_paper` of `seg_logits` against `gt_edges`.

    Args:
        granularities: 3 or 11 to score that many blends of `pred_sides` too (`alpha_0.5/ODS`), and the upper
            bound of choosing among them with the labels (`M3/ODS`, `M11/ODS`).

    `EdgeProtocol` and `PooledMetric` describe the other arguments.
    """

    label_field = "gt_edges"

    def __init__(
        self,
        tolerance: float = EdgeProtocol.tolerance,
        thresholds: int = EdgeProtocol.thresholds,
        nms: bool = True,
        granularities: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.protocol = EdgeProtocol(tolerance, thresholds, nms)
        self.alphas = alpha_folders(granularities)

    def submit(self, pool: Pool, sample: dict, probabilities: np.ndarray, label: np.ndarray) -> None:
        if self.alphas and "pred_sides" not in sample:
            raise InputError("This model has no side outputs to blend: set the metric's granularities to 0.")
        sides = sample["pred_sides"]["data"].detach().float().cpu().numpy() if self.alphas else None
        pool.submit(self._count_outputs, probabilities, sides, label, self.destination(sample))

    def compute_metrics(self, results: list[np.ndarray]) -> dict[str, float]:
        return report(np.stack(results), self.output_dir)

    def _count_outputs(
        self, final: np.ndarray, sides: np.ndarray | None, labels: np.ndarray, path: Path | None
    ) -> np.ndarray:
        counts = []
        for folder in ("", *self.alphas):
            # Scoring the bytes makes a saved map score the same.
            pixels = clear_if_faint(to_bytes(blend(sides, self.alphas[folder]) if folder else final))
            if path:
                write_image(path.parent / folder / path.name, pixels)
            counts.append(self.protocol.count(pixels / np.float32(255), labels))
        return np.stack(counts)
