"""Scores of any detector's saved edge maps."""

from pathlib import Path

import numpy as np

from ...io.files import StrPath
from ...io.label_sets import LabelOptions
from ...io.labels import EDGE_SUFFIXES
from ...io.pairing import check_same_size, pair_by_stem, require_files, stem_key
from ...io.predictions import EdgeMaps
from ..folders import SavedMaps, score_each
from .protocol import EdgeCounts, EdgeProtocol
from .report import alpha_folders, report, write_image_scores


class SavedEdges(SavedMaps):
    """With `granularities`, each image also has a map in each of the `alpha_*` subfolders."""

    def __init__(
        self,
        pred_dir: StrPath,
        label_dir: StrPath,
        granularities: int = 0,
        polarity: str = "auto",
        labels: LabelOptions | None = None,
    ) -> None:
        super().__init__(require_files(pred_dir, EDGE_SUFFIXES), label_dir, "edges", labels)
        self._outputs = {image: [path] for image, path in self.paths.items()}
        for folder in alpha_folders(granularities):
            files = require_files(Path(pred_dir, folder), EDGE_SUFFIXES)
            pairs = pair_by_stem(list(self.paths.values()), files, kinds=("prediction", f"{folder} map"))
            check_same_size(pairs)
            for path, own in pairs:
                self._outputs[stem_key(path)] += own
        self._maps = EdgeMaps.of([path for own in zip(*self._outputs.values(), strict=True) for path in own], polarity)

    def read(self, image: str) -> np.ndarray:
        """The main map: float32 (H, W), edges bright."""
        return self._maps.read(self.paths[image])

    def measure(
        self, protocol: EdgeProtocol, workers: int | None = None, title: str = "Scoring"
    ) -> dict[str, list[EdgeCounts]]:
        """For each image, the main map's counts and then each alpha's."""

        def measure_one(image: str) -> list[EdgeCounts]:
            planes = self.labels[image].edges()
            return [protocol.measure(self._maps.read(path), planes) for path in self._outputs[image]]

        return score_each(measure_one, self.paths, workers, title)


def score_edge_folder(
    pred_dir: StrPath,
    label_dir: StrPath,
    protocol: EdgeProtocol | None = None,
    granularities: int = 0,
    output_dir: StrPath | None = None,
    workers: int | None = None,
    *,
    csv_path: StrPath | None = None,
    polarity: str = "auto",
    labels: LabelOptions | None = None,
) -> dict[str, float]:
    """The keys of `EdgeMetric`, with the curves in `output_dir` and each image's scores in `csv_path`."""
    maps = SavedEdges(pred_dir, label_dir, granularities, polarity, labels)
    images = list(maps.measure(protocol or EdgeProtocol(), workers).values())
    if csv_path:
        write_image_scores(Path(csv_path), [path.stem for path in maps.paths.values()], images)
    return report(images, None if output_dir is None else Path(output_dir), Path(pred_dir).resolve().name)
