"""The inputs of several frames, and the writers of their outputs: videos, animations and pages."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..io.formats import is_video
from ..io.images import MAX_PIXELS
from ..io.photos import Photo, to_photos
from ..io.saving import save_animation, save_picture, save_svg
from ..io.video import Video, open_video
from ..io.video_writer import write_video
from .jobs import Job
from .outputs import Target

# Takes a frame's place, its photo and its result. The place is a time in a video, and a number in other files.
Writer = Callable[[Any, Photo, Any], None]


class Clip(NamedTuple):
    """Each frame's place and photo, their number where it is known, and a writer for each target."""

    frames: Iterator[tuple[Any, Photo]]
    length: int | None
    writers: list[Writer]


def save_still(target: Target, path: Path, photo: Photo, result: Any) -> None:
    drawn = target.output.draw(result)
    if target.output.format == "svg":
        save_svg(path, drawn, target.stamp)
    else:
        save_picture(path, drawn, photo, target.stamp)


@contextmanager
def open_clip(job: Job, targets: Sequence[Target]) -> Iterator[Clip]:
    """Videos and animations are kept only if the block succeeds."""
    with ExitStack() as stack:
        if is_video(job.source):
            video = stack.enter_context(open_video(job.source))
            writers = [stack.enter_context(_video_writer(target, video)) for target in targets]
            yield Clip(video.frames(), video.length, writers)
        else:
            writers = [
                stack.enter_context(_animation_writer(target, job)) if target.output.animates(job) else _pages(target)
                for target in targets
            ]
            # Without a path, since what is cached for a file does not hold for each of its frames.
            photos = (replace(photo, path=None) for photo in to_photos(job.source, job.white))
            yield Clip(enumerate(photos), job.frames, writers)


def _pages(target: Target) -> Writer:
    return lambda number, photo, result: save_still(target, target.paths[number], photo, result)


@contextmanager
def _video_writer(target: Target, like: Video) -> Iterator[Writer]:
    def write(time: Fraction, photo: Photo, result: Any) -> None:
        write_frame(time, np.asarray(draw(result)))

    draw = target.output.clip_drawer()
    with write_video(target.paths[0], like, target.stamp) as write_frame:
        yield write


@contextmanager
def _animation_writer(target: Target, job: Job) -> Iterator[Writer]:
    def write(number: int, photo: Photo, result: Any) -> None:
        frames.append(draw(result))
        milliseconds.append(photo.milliseconds or 0)
        first[:] = first or [photo]

    if job.frames * math.prod(job.size) > MAX_PIXELS:  # Pillow needs all the frames at once.
        raise InputError(f"Its frames have more than {MAX_PIXELS // 10**6} megapixels in all: save it as a video.")
    draw, frames, milliseconds, first = target.output.clip_drawer(), list[Any](), list[float](), list[Photo]()
    yield write
    save_animation(target.paths[0], frames, milliseconds, job.plays or 0, first[0], target.stamp)
