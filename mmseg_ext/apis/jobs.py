"""A job for each input: its output's name, and how it is read."""

import itertools
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..io.depth import pair_depth
from ..io.formats import is_video
from ..io.images import frame_count, open_image, upright_size
from ..io.levels import white_levels
from .inputs import Report, find_inputs


@dataclass(eq=False)
class Job:
    """`source` was found in the folder `root`. `name` is its output's relative path, without the last suffix.

    A picture has `frames` of `size` (H, W), in which `white` is white. An animation is shown `plays` times, or for
    ever if that is 0.
    """

    source: Path
    root: Path
    name: Path
    size: tuple[int, int] = (0, 0)
    frames: int = 1
    plays: int | None = None
    white: float | None = None
    depth: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [self.source, self.depth] if self.depth else [self.source]

    @property
    def is_still(self) -> bool:
        return self.frames == 1 and not is_video(self.source)


def find_jobs(
    inputs: Iterable[Path], out: Path, report: Report, others: Iterable[Path] = ()
) -> tuple[list[Job], list[Path]]:
    """A job for each input that `find_inputs` gives, and the files that it skips."""
    sources, skipped = find_inputs(inputs, out, report, others)
    jobs = [Job(file, root, file.relative_to(root).with_suffix("")) for file, root in sources.items()]
    _tell_apart(jobs)
    return jobs, skipped


def portable_name(path: Path) -> str:
    """Equal for paths that would be one file on some file system."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _key(job: Job) -> tuple[str, bool]:
    return portable_name(job.name), is_video(job.source)


def _groups(jobs: Iterable[Job], key: Callable[[Job], object]) -> list[list[Job]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[key(job)].append(job)
    return list(groups.values())


def _clashes(jobs: Sequence[Job]) -> list[list[Job]]:
    return [group for group in _groups(jobs, _key) if len(group) > 1]


def _tell_apart(jobs: Sequence[Job]) -> None:
    """Names that clash get their input's folder, then its suffix, then a number."""
    for group in _clashes(jobs):
        common = os.path.commonpath([job.root.resolve() for job in group])
        for job in group:
            job.name = job.root.resolve().relative_to(common) / job.name
    for job in itertools.chain.from_iterable(_clashes(jobs)):
        job.name = job.name.with_name(job.source.name)
    taken = set(map(_key, jobs))
    for job in [job for group in _clashes(jobs) for job in group[1:]]:
        name, numbers = job.name, itertools.count(2)
        while _key(job) in taken:
            job.name = Path(f"{name}-{next(numbers)}")
        taken.add(_key(job))


def survey(jobs: Sequence[Job], white: float | None, report: Report) -> list[Job]:
    """The jobs, with what their headers state and their folder's white. Those that stay ambiguous are reported."""
    refused = set()

    def refuse(source: Path, error: InputError) -> None:
        refused.add(source)
        report(source, error)

    for group in _groups((job for job in jobs if not is_video(job.source)), lambda job: job.source.parent):
        levels = white_levels([job.source for job in group], white, "--white-level", refuse)
        for job in group:
            job.white = levels.get(job.source)
            with suppress(InputError), open_image(job.source) as image:  # Reading it will report it.
                job.size, job.frames = upright_size(image), frame_count(image)
                if job.frames > 1 and image.format not in ("TIFF", "HEIF"):
                    loops = image.info.get("loop", int(image.format != "AVIF"))
                    # GIF counts the repeats, and the others count the plays.
                    job.plays = loops + bool(image.format == "GIF" and image.info.get("loop"))
    return [job for job in jobs if job.source not in refused]


def with_depth(jobs: Sequence[Job], depth: Path, report: Report) -> list[Job]:
    """The jobs that have a map in the folder `depth`, which is laid out as the inputs are. The others are reported."""

    def pair(group: Sequence[Job]) -> None:
        try:
            files = pair_depth([job.source for job in group], folder_of(group[0]))
        except InputError as error:
            if len(group) == 1:
                return report(group[0].source, error)
            # Halving finds the faulty ones without listing the folder for every picture.
            pair(group[::2])
            return pair(group[1::2])
        for job in group:
            job.depth = files[job.source]

    def folder_of(job: Job) -> Path:
        return depth / job.source.parent.relative_to(job.root)

    if not depth.is_dir():
        raise InputError(f"{depth} is not a folder of depth maps: check the path.")
    for job in jobs:
        if not job.is_still:
            report(job.source, InputError("A file of several frames takes no depth maps: save them as pictures."))
    for group in _groups((job for job in jobs if job.is_still), folder_of):
        pair(group)
    return [job for job in jobs if job.depth]
