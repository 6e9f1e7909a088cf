"""Scores of any model's saved mattes or cut-outs."""

from pathlib import Path

import numpy as np

from ...io.files import StrPath
from ...io.images import IMAGE_SUFFIXES, in_mode, open_image, read_grey, to_8_bits, upright_array
from ...io.pairing import check_same_size, pair_by_stem
from ..folders import files_to_score, pair_predictions, score_pairs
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
    pairs = pair_predictions(predictions, files_to_score(alpha_dir, IMAGE_SUFFIXES))
    if trimap_dir:
        trimaps = pair_by_stem(predictions, files_to_score(trimap_dir, IMAGE_SUFFIXES), kinds=("prediction", "trimap"))
        pairs = [(path, alpha + trimap) for (path, alpha), (_, trimap) in zip(pairs, trimaps, strict=True)]
    check_same_size(pairs)
    images = score_pairs(lambda path, others: score_matte(*map(read_matte, (path, *others))), pairs, workers)
    if csv_path:
        write_csv(csv_path, [{"image": path.stem, **own} for path, own in zip(predictions, images, strict=True)])
    return summarise_mattes(images)


def read_matte(path: Path) -> np.ndarray:
    with open_image(path) as image:
        if image.has_transparency_data:
            return upright_array(image, lambda band: in_mode(band, "RGBA")[..., 3])
    return to_8_bits(read_grey(path))
