"""Scores of any model's saved mattes or cut-outs."""

from ...io.files import StrPath
from ...io.images import IMAGE_SUFFIXES
from ...io.pairing import check_same_size, pair_by_stem
from ...io.predictions import MaskMaps
from ..folders import files_to_score, score_each
from ..tables import write_csv
from .scores import score_matte, summarise_mattes


def score_matte_folder(
    pred_dir: StrPath,
    alpha_dir: StrPath,
    trimap_dir: StrPath | None = None,
    csv_path: StrPath | None = None,
    workers: int | None = None,
) -> dict[str, float]:
    """The keys of `MatteMetric`, with each image's scores in `csv_path`."""
    predictions = files_to_score(pred_dir, IMAGE_SUFFIXES)
    columns = [predictions]
    for kind, folder in (("label", alpha_dir), ("trimap", trimap_dir)):
        if folder:
            files = files_to_score(folder, IMAGE_SUFFIXES)
            pairs = pair_by_stem(
                predictions, files, kinds=("prediction", kind), allow_unpaired_partners=kind != "label"
            )
            check_same_size(pairs)
            columns.append([partner for _, (partner,) in pairs])
    readers = [MaskMaps.of(column) for column in columns]
    rows = {row[0].stem: row for row in zip(*columns, strict=True)}

    def score(image: str) -> dict[str, float]:
        return score_matte(*(maps.read(path) for maps, path in zip(readers, rows[image], strict=True)))

    images = score_each(score, {image: row[0] for image, row in rows.items()}, workers)
    if csv_path:
        write_csv(csv_path, [{"image": image, **scores} for image, scores in images.items()])
    return summarise_mattes(list(images.values()))
