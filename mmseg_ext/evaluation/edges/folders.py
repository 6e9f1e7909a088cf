"""Scores of any detector's saved edge maps."""

from pathlib import Path

from ...io.files import StrPath
from ...io.labels import EDGE_SUFFIXES, read_edge_labels, read_edge_map
from ...io.pairing import check_same_size, require_files
from ..folders import files_to_score, pair_predictions, score_pairs
from .protocol import EdgeCounts, EdgeProtocol
from .report import alpha_folders, report, write_image_scores


def score_edge_folder(
    pred_dir: StrPath,
    label_dir: StrPath,
    protocol: EdgeProtocol | None = None,
    granularities: int = 0,
    output_dir: StrPath | None = None,
    workers: int | None = None,
    csv_path: StrPath | None = None,
) -> dict[str, float]:
    """The keys of `EdgeMetric`. With `granularities`, the maps in the `alpha_*` subfolders are scored too."""
    protocol = protocol or EdgeProtocol()
    labels = files_to_score(label_dir, EDGE_SUFFIXES)
    maps_of: dict[tuple[Path, ...], list[Path]] = {}
    for folder in ("", *alpha_folders(granularities)):
        maps = require_files(Path(pred_dir, folder), EDGE_SUFFIXES)
        for path, own in pair_predictions(maps, labels, several=True):
            maps_of.setdefault(tuple(own), []).append(path)
    check_same_size((maps[0], [*own, *maps[1:]]) for own, maps in maps_of.items())

    def count(label_paths: tuple[Path, ...], map_paths: list[Path]) -> list[EdgeCounts]:
        planes = read_edge_labels(label_paths)
        return [protocol.measure(read_edge_map(path), planes) for path in map_paths]

    images = score_pairs(count, list(maps_of.items()), workers)
    if csv_path:
        write_image_scores(Path(csv_path), [maps[0].stem for maps in maps_of.values()], images)
    return report(images, None if output_dir is None else Path(output_dir), Path(pred_dir).resolve().name)
