"""The Berkeley benchmark as an mmseg metric."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log
from mmseg.registry import METRICS

from ...errors import InputError
from ...io.images import clear_if_faint, to_bytes, write_image
from ...ops.granularity import blend
from ...ops.stroke_options import THRESHOLDS, threshold_at
from ..base import PooledMetric
from ..pool import Pool
from .protocol import EdgeCounts, EdgeProtocol
from .report import alpha_folders, edge_tables, report


@METRICS.register_module()
class EdgeMetric(PooledMetric):
    """`ODS`, `OIS`, `AP`, `AP_paper` and `crispness` of `seg_logits` against `gt_edges`.

    Args:
        granularity: From 0 to 1, to score that blend of `pred_sides` in place of `seg_logits`.
        granularities: 3 or 11 to score that many blends too (`alpha_0.5/ODS`), and the upper bound of choosing
            among them with the labels (`M3/ODS`, `M11/ODS`).
        lines: Score each map's line drawing, one pixel wide and without NMS. Its F is the `ODS`.
        stroke_thresholds: For `lines`, the model's `test_cfg.stroke_thresholds` if it has any.

    `EdgeProtocol` and `PooledMetric` describe the other arguments.
    """

    label_field = "gt_edges"

    def __init__(
        self,
        tolerance: float = EdgeProtocol.tolerance,
        thresholds: int = EdgeProtocol.thresholds,
        nms: bool = True,
        granularities: int = 0,
        granularity: float | None = None,
        thinning: bool = True,
        annotators: str = "all",
        lines: bool = False,
        stroke_thresholds: Sequence[float] = THRESHOLDS,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.protocol = EdgeProtocol(tolerance, thresholds, nms and not lines, thinning, annotators)
        self.lines, self.stroke_thresholds = lines, stroke_thresholds
        # By subfolder, the alpha of each map to score. None is the model's final map.
        self.outputs = {"": granularity, **alpha_folders(granularities)}

    def submit(self, pool: Pool, sample: dict, probabilities: np.ndarray, label: np.ndarray) -> None:
        sides = None
        if any(alpha is not None for alpha in self.outputs.values()):
            if "pred_sides" not in sample:
                raise InputError("This model has no side outputs to blend: ask the metric for no granularities.")
            sides = sample["pred_sides"]["data"].detach().float().cpu().numpy()
        pool.submit(
            self._count_outputs, probabilities, sides, label, self.destination(sample), source=sample.get("img_path")
        )

    def compute_metrics(self, results: list[list[EdgeCounts]]) -> dict[str, float]:
        name = "final" if self.outputs[""] is None else f"granularity {self.outputs['']:g}"
        scores = report(results, self.output_dir, name)
        heading = f"Edge scores of {len(results)} {'drawings' if self.lines else 'images'}{self.protocol.departures()}"
        print_log(f"{heading}:\n{edge_tables(scores, name)}", "current")
        return scores

    def _count_outputs(
        self, final: np.ndarray, sides: np.ndarray | None, labels: np.ndarray, path: Path | None
    ) -> list[EdgeCounts]:
        results = []
        for folder, alpha in self.outputs.items():
            # Scoring the bytes makes a saved map score the same.
            pixels = self._pixels(final if alpha is None else blend(sides, alpha), alpha)
            if path:
                write_image(path.parent / folder / path.name, pixels)
            results.append(self.protocol.measure(pixels / np.float32(255), labels))
        return results

    def _pixels(self, edges: np.ndarray, alpha: float | None) -> np.ndarray:
        if not self.lines:
            return clear_if_faint(to_bytes(edges))
        from ...ops.lines import draw_strokes
        from ...ops.strokes import find_strokes

        return draw_strokes(find_strokes(edges, threshold_at(self.stroke_thresholds, alpha)), edges.shape, width=1)
