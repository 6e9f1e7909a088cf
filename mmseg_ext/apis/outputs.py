"""What to make of each result, where it goes, and what it may replace."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from ..errors import InputError
from ..io.files import file_digest
from ..io.formats import is_video
from ..io.stamps import Stamp, is_whole, origin_of, read_stamp, text_digest
from .jobs import Job, portable_name

_KIND_NAMES = {"edges/to_image": "an edge map", "mask/to_image": "a mask", "mask/cutout": "a cut-out"}


@dataclass(frozen=True)
class Output:
    """One file to make of each result, by its `method` with these `options`, in the subfolder `folder`.

    Args:
        options: Their `repr` tells whether a finished output is still the one asked for.
        format: png, webp or jpg for a method that gives an L, RGB or RGBA picture, and svg for one that gives text.
        kind: An output replaces only one of its own kind. By default the method's name.
        transparent: Whether the pictures are RGBA, so that a video must be MOV. By default, those of `cutout`.
        reads: Further files that the output is made of. They count as inputs.
        for_video: Called once for each video or animation. What it returns draws that clip's results, in order.
    """

    method: str
    options: Mapping[str, Any]
    folder: str = ""
    format: str = "png"
    kind: str = ""
    transparent: bool | None = None
    reads: Sequence[Path] = ()
    for_video: Callable[[], Callable[[Any], Image.Image]] | None = None

    def draw(self, result: Any) -> Any:
        return getattr(result, self.method)(**self.options)

    def clip_drawer(self) -> Callable[[Any], Image.Image]:
        """Draws the frames of one video or animation, which must all have one size."""
        draw, sizes = self.for_video() if self.for_video else self.draw, set()

        def draw_frame(result: Any) -> Image.Image:
            sizes.add((frame := draw(result)).size)
            if len(sizes) > 1:
                raise InputError("The output's frames would differ in size: save the input's frames as pictures.")
            return frame

        return draw_frame

    def animates(self, job: Job) -> bool:
        """Whether the job's frames go into one animated picture."""
        return job.plays is not None and self.format in ("png", "webp")

    def names(self, job: Job) -> list[str]:
        """The one file, or a file for each frame, within `folder`."""
        if is_video(job.source):
            if self.format == "svg":
                raise InputError("A video cannot be written as SVG: save its frames as pictures.")
            transparent = self.method == "cutout" if self.transparent is None else self.transparent
            return [f"{job.name}.{'mov' if transparent else 'mp4'}"]
        if job.frames == 1 or self.animates(job):
            return [f"{job.name}.{self.format}"]
        return [f"{job.name}/{number:04}.{self.format}" for number in range(1, job.frames + 1)]


class Target(NamedTuple):
    """The files that one output needs for one input."""

    output: Output
    paths: list[Path]
    stamp: str


class OutputFolder:
    """Decides which outputs under `folder` are to be made, by the stamps of those that are there.

    Args:
        task: With each output's kind, it tells an edge map from a mask.
        fingerprint: A digest of the model and its settings.
        inputs: Files that are never replaced.
        overwrite: Make every output again, and replace other files in the way.
    """

    def __init__(
        self,
        folder: Path,
        outputs: Sequence[Output],
        task: str,
        fingerprint: str,
        inputs: Iterable[Path],
        overwrite: bool,
    ) -> None:
        self._folder, self._outputs, self._overwrite = folder, outputs, overwrite
        self._kinds = [f"{task}/" + re.sub(r"\W", "_", output.kind or output.method) for output in outputs]
        self._recipes = [
            f"{fingerprint} {output.method} {output.options} {file_digest(*output.reads)}" for output in outputs
        ]
        self._inputs = set(map(_identity, inputs)) - {None}
        self._owners: dict[str, Job] = {}

    def targets(self, job: Job) -> list[Target]:
        """The job's outputs that are missing or stale. An InputError if one would replace what it must not."""
        origin, content, targets = origin_of(job.source), file_digest(*job.files), []
        for output, kind, recipe in zip(self._outputs, self._kinds, self._recipes, strict=True):
            stamp = Stamp(origin, content, text_digest(f"{recipe} {job.white and float(job.white)}"), kind)
            paths = [self._folder / output.folder / name for name in output.names(job)]
            if sum(self._is_due(path, stamp, job) for path in paths):
                targets.append(Target(output, paths, str(stamp)))
        return targets

    def _is_due(self, path: Path, stamp: Stamp, job: Job) -> bool:
        if _identity(path) in self._inputs:
            raise InputError(f"The output {path} would replace an input: choose another output folder.")
        if (owner := self._owners.setdefault(portable_name(path), job)) is not job:
            raise InputError(f"{path} is also the output of {owner.source}: rename one of the two inputs.")
        if self._overwrite or not os.path.lexists(path):
            return True
        found = read_stamp(path)
        if not found or (found.origin != stamp.origin and found.content != stamp.content):
            cause = "was not made from this input"
        elif not found.kind:
            cause = "is from an earlier release, which did not record whether it is an edge map or a mask"
        elif found.kind != stamp.kind:
            cause = f"is {_KIND_NAMES.get(found.kind, f'another kind of output ({found.kind})')}"
        else:
            return (found.content, found.recipe) != (stamp.content, stamp.recipe) or not is_whole(path)
        raise InputError(f"{path} exists, and {cause}: choose another output folder, or replace it with --overwrite.")


def _identity(path: Path) -> tuple[int, int] | None:
    """Equal for every name of one file, and None where there is no file."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
