"""Scores on held-out images before and after, and a sheet of the worst cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from tqdm import tqdm

from ...evaluation import sheets
from ...evaluation.base import foreground
from ...evaluation.edges import EdgeProtocol, edge_scores
from ...evaluation.edges.scores import best_point
from ...evaluation.masks import score_mask, summarise
from ...evaluation.tables import text_table
from ...io.images import to_bytes
from ...io.photos import read_image
from ...ops.panels import Panel, grid
from ..inferencers import build_model, usable_device
from ..zoo import TrainedModel
from .data import build
from .recipes import scoring_pipeline

_WORST_CASES, _PANEL_SIZE = 6, (400, 480)


class MaskScoring:
    """Takes probabilities (H, W) and a sample with its label."""

    columns = ("Dice", "Precision", "Recall", "fixedIoU", "boundaryF")
    note = "Masks are taken at a threshold of 0.5."

    def measure(self, probabilities: np.ndarray, sample: Any) -> Any:
        label, void = self._label(sample)
        return None if void.all() else score_mask(to_bytes(probabilities), label, void)

    def summarise(self, images: list) -> dict[str, float]:
        scores = summarise(images)
        return scores | dict(best=scores["bestDice"], threshold=scores["bestThreshold"], image=scores["Dice"])

    def panels(self, probabilities: np.ndarray, sample: Any, photo: np.ndarray, threshold: float) -> list[Panel]:
        label, void = self._label(sample)
        errors = sheets.mask_errors(to_bytes(probabilities), label, void=void, photo=photo)
        return [("label", label), ("prediction", to_bytes(probabilities)), (sheets.LEGEND, errors)]

    def _label(self, sample: Any) -> tuple[np.ndarray, np.ndarray]:
        mask = sample.gt_sem_seg.data[0].cpu().numpy()
        return to_bytes(np.where(mask > 1, 0, mask)), mask > 1


class EdgeScoring:
    columns = ("ODS", "OIS", "AP")
    note = "The scores are the Berkeley benchmark's, each at its best threshold."

    def measure(self, probabilities: np.ndarray, sample: Any) -> Any:
        return EdgeProtocol().count(to_bytes(probabilities) / np.float32(255), sample.gt_edges.data.cpu().numpy())

    def summarise(self, images: list) -> dict[str, float]:
        scores, total = edge_scores(np.array(images)), np.sum(images, 0)
        # An image with no edges has no F-measure, so it is no worst case.
        image = scores["ODS"] if total[0, 1] else 1.0
        return scores | dict(best=scores["ODS"], threshold=float(best_point(total)[0]), image=image)

    def panels(self, probabilities: np.ndarray, sample: Any, photo: np.ndarray, threshold: float) -> list[Panel]:
        labels = sample.gt_edges.data.cpu().numpy()
        errors = sheets.edge_errors(probabilities, labels, threshold, EdgeProtocol(), photo=photo)
        return [
            ("label", sheets.widen(labels.max(0))),
            ("prediction", to_bytes(probabilities)),
            (sheets.LEGEND, errors),
        ]


SCORING: dict[str, MaskScoring | EdgeScoring] = dict(mask=MaskScoring(), edges=EdgeScoring())


class Scores(NamedTuple):
    """Of a set, and of each image by its index."""

    overall: dict[str, float]
    images: dict[Any, float]


class Scorer:
    """Runs a trained model over labelled images, by the steps of `tools/test.py`."""

    def __init__(self, task: str, trained: TrainedModel) -> None:
        self.scoring, self.pipeline = SCORING[task], scoring_pipeline(trained.config, task)
        model = build_model(trained, usable_device(None))
        self.model = model.fused() if hasattr(model, "fused") else model

    def score(self, dataset: dict, title: str) -> Scores:
        measured = {}
        for index, probabilities, sample in self._predict(dataset, title):
            if (result := self.scoring.measure(probabilities, sample)) is not None:
                measured[index] = result
        images = {index: self.scoring.summarise([result])["image"] for index, result in measured.items()}
        return Scores(self.scoring.summarise(list(measured.values())), images)

    def worst_cases(self, dataset: dict, scores: Scores, threshold: float) -> np.ndarray:
        """An RGB sheet with a row for each of the images that scored lowest."""
        rows, worst = [], sheets.worst(scores.images, _WORST_CASES)
        for index, probabilities, sample in self._predict(dataset, "Worst cases", worst):
            photo = read_image(sample.img_path, sample.get("img_white"))
            caption = f"{scores.images[index]:.2f}  {Path(sample.img_path).name}"
            rows.append([(caption, photo), *self.scoring.panels(probabilities, sample, photo, threshold)])
        return grid(rows, _PANEL_SIZE)

    @torch.no_grad()
    def _predict(
        self, dataset: dict, title: str, indices: list[int] | None = None
    ) -> Iterator[tuple[int, np.ndarray, Any]]:
        samples = build(dataset, pipeline=self.pipeline, test_mode=True)
        for index in tqdm(indices or range(len(samples)), title, leave=False, disable=None):
            (sample,) = self.model.test_step(pseudo_collate([samples[index]]))
            yield index, foreground(sample.seg_logits.data), sample


@dataclass(frozen=True)
class Report:
    """`before` and `after` are of the `images` that are held out, and `validation` is of the tuned model."""

    task: str
    folder: Path
    steps: int
    images: int
    tested: bool
    before: dict[str, float]
    after: dict[str, float]
    validation: dict[str, float]

    @property
    def threshold(self) -> float:
        """The best one on the validation images."""
        return self.validation["threshold"]

    def __str__(self) -> str:
        scoring = SCORING[self.task]
        held_out = "test images" if self.tested else "validation images, which also chose the checkpoint"
        lines = [
            f"After {self.steps} steps, on {self.images} {held_out}. {scoring.note}",
            text_table(dict(before=self.before, after=self.after), scoring.columns),
            f"The best threshold on the validation images is {self.threshold:.2f}, "
            f"where {scoring.columns[0]} is {self.validation['best']:.4f}.",
            f"The model is {self.folder / 'model.safetensors'}, and its worst cases in {self.folder / 'worst.png'}.",
        ]
        if self.after[scoring.columns[0]] <= self.before[scoring.columns[0]]:
            lines.append("It is no better than the model that it started from: look at the labels, or train longer.")
        return "\n".join(lines)
