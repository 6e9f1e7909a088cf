"""From the files and folders that a user names to a name of its own for each output."""

import itertools
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..io.images import IMAGE_SUFFIXES
from ..io.pairing import list_files
from ..io.photos import read_png_stamp
from ..io.video import VIDEO_SUFFIXES, open_video

# With formats that Pillow may lack, so that such photos are reported and not passed over in silence.
_SUFFIXES = (*IMAGE_SUFFIXES, ".jfif", ".gif", ".avif", ".heic", ".heif", *VIDEO_SUFFIXES)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def read_stamp(path: Path) -> str | None:
    """How an output was made: "" for a file that is not ours, and None for one that is missing or damaged."""
    try:
        if not is_video(path):
            return read_png_stamp(path)
        with open_video(path) as video:
            return video.stamp
    except (InputError, FileNotFoundError):
        return None


@dataclass(eq=False)
class Job:
    """`source` was found in the folder `root`. `name` is its output's relative path, without the last suffix."""

    source: Path
    root: Path
    name: Path


def find_jobs(inputs: Iterable[Path], out: Path, report: Callable[[Path, Exception], None]) -> list[Job]:
    """One job for each file, however often it is named. Inputs that give none are reported."""
    jobs: dict[Path, Job] = {}
    for given in inputs:
        try:
            root, files = (given, _folder_files(given, out)) if given.is_dir() else (given.parent, [given])
            if not given.exists():
                raise InputError(f"{given} does not exist: check the path.")
        except (InputError, OSError) as error:
            report(given, error)
            continue
        for file in files:
            job = Job(file, root, file.relative_to(root).with_suffix(""))
            jobs.setdefault(file.parent.resolve() / file.name, job)
    _tell_apart(list(jobs.values()))
    return list(jobs.values())


def _folder_files(folder: Path, out: Path) -> list[Path]:
    files, out = list_files(folder, _SUFFIXES, recursive=True), out.resolve()
    if out.is_relative_to(folder.resolve()):  # An earlier run's outputs are no inputs.
        files = [file for file in files if not (file.resolve().is_relative_to(out) and read_stamp(file))]
    if not files:
        raise InputError(f"{folder} holds no pictures or videos: name a folder that does.")
    return files


def _key(job: Job) -> tuple[str, bool]:
    """Equal for outputs that would be one file on some file system."""
    return unicodedata.normalize("NFC", str(job.name)).casefold(), is_video(job.source)


def _clashes(jobs: Sequence[Job]) -> list[list[Job]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[_key(job)].append(job)
    return [group for group in groups.values() if len(group) > 1]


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
