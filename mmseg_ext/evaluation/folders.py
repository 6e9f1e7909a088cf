"""What scoring folders of edge maps and of masks have in common."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tqdm import tqdm

from ..io.files import StrPath
from ..io.pairing import list_files, pair_by_stem, require_files
from .pool import Pool


def files_to_score(folder: StrPath, suffixes: Sequence[str]) -> list[Path]:
    """A folder's own files or, if it has none, those below it, such as one subfolder an annotator."""
    return list_files(folder, suffixes) or require_files(folder, suffixes, recursive=True)


def pair_predictions(
    predictions: Sequence[Path], labels: Sequence[Path], several: bool = False
) -> list[tuple[Path, list[Path]]]:
    """Neither may be left over: a score on part of a benchmark would pass for the whole one's."""
    kinds = ("prediction", "label")
    return pair_by_stem(predictions, labels, kinds=kinds, several=several, allow_unpaired_partners=False)


def score_pairs(job: Callable, pairs: Sequence[tuple], workers: int | None = None) -> list:
    """`job(*pair)` for every pair, with a progress bar on standard error."""
    pool = Pool(workers)
    with tqdm(pairs, desc="Scoring", unit="image", leave=False, delay=1, disable=None) as progress:
        for pair in progress:
            pool.submit(job, *pair)
    return pool.finish()
