"""Running a model over files, folders and videos, so that nothing is lost and nothing is done twice."""

import hashlib
import math
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from tqdm import tqdm

from ..errors import InputError
from ..io.depth import pair_depth
from ..io.files import file_digest
from ..io.images import image_size
from ..io.photos import to_photo, write_stamped_png
from ..io.video import open_video, write_video
from .inferencers import Inferencer
from .jobs import Job, find_jobs, is_video, read_stamp
from .overlap import run_overlapped

# Edges are four float maps. Larger photos go one at a time, which keeps 24 megapixels within 3 GB.
_OVERLAPPED_PIXELS = 13_000_000


@dataclass(frozen=True)
class Output:
    """One picture to make of each result: its `method` with these `options`, saved under the subfolder `folder`."""

    method: str
    options: Mapping[str, Any]
    folder: str = ""

    def draw(self, result: Any) -> Image.Image:
        return getattr(result, self.method)(**self.options)

    def suffix(self, source: Path) -> str:
        # MP4 holds no transparency.
        return ".png" if not is_video(source) else ".mov" if self.method == "cutout" else ".mp4"


class _Target(NamedTuple):
    output: Output
    path: Path
    stamp: str


def _text_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


def _identity(path: Path) -> tuple[int, int]:
    """Equal for every name of one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _is_large(picture: Path) -> bool:
    try:
        return math.prod(image_size(picture)) > _OVERLAPPED_PIXELS
    except InputError:  # Reading it will report it.
        return False


class Batch:
    """Writes `outputs` under `out` for each input, and counts the inputs `written`, `up_to_date` and `failed`.

    Each output holds a stamp: digests of its input's path, its input's content, and the model and options.

    Args:
        depth: A folder of depth maps, laid out as the inputs are.
        overwrite: Make every output again, and replace other files in the way. Inputs are still kept.
    """

    def __init__(
        self,
        inferencer: Inferencer,
        outputs: Sequence[Output],
        out: Path,
        depth: Path | None = None,
        overwrite: bool = False,
    ) -> None:
        if depth:
            inferencer.require_sensor_depth()
        elif inferencer.reads_depth:
            raise InputError("This model was trained on sensor depth: name the depth maps' folder with --depth.")
        self.inferencer, self.outputs, self.out = inferencer, outputs, out
        self.depth, self.overwrite = depth, overwrite
        self.written: list[Path] = []
        self.up_to_date: list[Path] = []
        self.failed: list[Path] = []
        self._protected: set[tuple[int, int]] = set()
        self._depth_files: dict[Job, Path] = {}
        self._progress = tqdm(disable=True)

    def run(self, inputs: Sequence[Path]) -> None:
        """A bad input is reported on standard error, and the rest go on."""
        jobs = find_jobs(inputs, self.out, self._fail)
        self._protect([job.source for job in jobs])
        if self.depth:
            jobs = self._pair_depth(jobs, self.depth)
            self._protect(list(self._depth_files.values()))
        if jobs:
            self.out.mkdir(parents=True, exist_ok=True)
        with tqdm(total=len(jobs), unit="file", disable=len(jobs) < 2 or None) as self._progress:
            pictures = [job for job in jobs if not is_video(job.source)]
            alone = {job: [job] for job in pictures if self.inferencer.task == "edges" and _is_large(job.source)}
            for group in ([job for job in pictures if job not in alone], *alone.values()):
                run_overlapped(
                    (self._attempt(self._read, job) for job in group),
                    lambda read: self._attempt(self._predict, *read),
                    lambda predicted: self._attempt(self._write, *predicted),
                )
            for job in jobs:
                if is_video(job.source):
                    self._attempt(self._convert_video, job)

    def _protect(self, files: Sequence[Path]) -> None:
        for file in files:
            with suppress(OSError):  # Reading it will report it.
                self._protected.add(_identity(file))

    def _pair_depth(self, jobs: Sequence[Job], depth: Path) -> list[Job]:
        """The jobs that have a depth map. The others are reported."""

        def pair(group: Sequence[Job], folder: Path) -> None:
            try:
                files = pair_depth([job.source for job in group], folder)
                self._depth_files.update({job: files[job.source] for job in group})
            except InputError as error:
                if len(group) == 1:
                    return self._fail(group[0].source, error)
                # Halving finds the faulty ones without listing the folder for every picture.
                pair(group[::2], folder)
                pair(group[1::2], folder)

        if not depth.is_dir():
            raise InputError(f"{depth} is not a folder of depth maps: check the path.")
        groups: dict[Path, list[Job]] = {}
        for job in jobs:
            if is_video(job.source):
                self._fail(job.source, InputError("A video takes no depth maps: save its frames as pictures."))
            else:
                groups.setdefault(depth / job.source.parent.relative_to(job.root), []).append(job)
        for folder, group in groups.items():
            pair(group, folder)
        return [job for job in jobs if job in self._depth_files]

    def _attempt(self, step: Callable, job: Job, *arguments: Any) -> Any:
        try:
            return step(job, *arguments)
        except (InputError, OSError) as error:
            self._fail(job.source, error)
        except (MemoryError, torch.OutOfMemoryError):
            self._fail(job.source, InputError("Out of memory: scale the picture down, or lower the resolution."))
        except Exception as error:  # Decoders raise many types, and torch a RuntimeError when the CPU's memory is full.
            self._fail(job.source, InputError(f"{type(error).__name__}: {error}"))

    def _fail(self, source: Path, error: Exception) -> None:
        tqdm.write(f"mmseg-ext: {error}" if str(source) in str(error) else f"mmseg-ext: {source}: {error}", sys.stderr)
        self._finish(source, self.failed)

    def _finish(self, source: Path, outcome: list[Path]) -> None:
        outcome.append(source)
        self._progress.update()

    def _targets(self, job: Job) -> list[_Target]:
        """The outputs that are missing or stale."""
        origin = _text_digest(str(job.source.resolve()))
        content = file_digest(job.source, *([self._depth_files[job]] if self.depth else []))
        targets = []
        for output in self.outputs:
            path = self.out / output.folder / f"{job.name}{output.suffix(job.source)}"
            recipe = _text_digest(f"{self.inferencer.fingerprint} {output.method} {output.options}")
            if path.exists() and _identity(path) in self._protected:
                raise InputError(f"The output {path} would replace an input: choose another output folder.")
            if not self.overwrite and (found := read_stamp(path)) is not None:
                if found.split()[1:] == [content, recipe]:
                    continue
                if origin not in found and content not in found:
                    raise InputError(
                        f"{path} exists, and was not made from this input: choose another output folder, "
                        "or replace it with --overwrite."
                    )
            targets.append(_Target(output, path, f"{origin} {content} {recipe}"))
        if not targets:
            self._finish(job.source, self.up_to_date)
        return targets

    def _read(self, job: Job) -> tuple | None:
        if not (targets := self._targets(job)):
            return None
        return job, targets, self.inferencer.prepare(to_photo(job.source), self._depth_files.get(job))

    def _predict(self, job: Job, targets: list[_Target], prepared: Any) -> tuple:
        return job, targets, self.inferencer.predict(prepared)

    def _write(self, job: Job, targets: list[_Target], result: Any) -> None:
        for output, path, stamp in targets:
            write_stamped_png(path, output.draw(result), stamp)
        self._finish(job.source, self.written)

    def _convert_video(self, job: Job) -> None:
        if not (targets := self._targets(job)):
            return
        with open_video(job.source) as video, ExitStack() as stack:
            writers = [
                (output, stack.enter_context(write_video(path, video, stamp))) for output, path, stamp in targets
            ]
            progress = tqdm(desc=job.source.name, total=video.length, unit="frame", leave=False, disable=None)
            stack.enter_context(progress)

            def write(frame: tuple) -> None:
                for output, write_frame in writers:
                    write_frame(frame[0], np.asarray(output.draw(frame[1])))
                progress.update()

            frames = ((time, self.inferencer.prepare(photo)) for time, photo in video.frames())
            run_overlapped(frames, lambda frame: (frame[0], self.inferencer.predict(frame[1])), write)
        self._finish(job.source, self.written)
