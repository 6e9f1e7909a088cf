"""Videos to upright frames and back, with their timing. PyAV does all the coding."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from .files import StrPath, atomic_path
from .photos import Photo

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".mts")
_STAMP = "mmseg-ext "
# Divisible by all the usual frame rates.
_TICK = Fraction(1, 120_000)


class Video:
    """The first video stream of an open file. `length` is its number of frames, where the header gives it."""

    def __init__(self, container: Any, path: StrPath) -> None:
        if not container.streams.video:
            raise InputError(f"{path} holds no video stream: name a video.")
        self._container, self._stream, self._path = container, container.streams.video[0], path
        self.rate = self._stream.guessed_rate or Fraction(25)
        self.length = self._stream.frames or None
        self.pixel_aspect = self._stream.sample_aspect_ratio or Fraction(1)
        comment = container.metadata.get("comment", "")
        self.stamp = comment.removeprefix(_STAMP) if comment.startswith(_STAMP) else ""

    def frames(self) -> Iterator[tuple[Fraction, Photo]]:
        """Each frame, with its time in seconds from the first."""
        stream, aspect, start, time = self._stream, self.pixel_aspect, None, -1 / self.rate
        for frame in self._container.decode(stream):
            stated = (frame.pts or 0) * stream.time_base
            start = stated if start is None else start
            # Phones vary their rate, so times are kept. AVI has none in display order.
            timed = stated - start > time and self._container.format.name != "avi"
            time = stated - start if timed else time + 1 / self.rate
            turns = round(frame.rotation / 90)
            self.pixel_aspect = 1 / aspect if turns % 2 else aspect
            has_alpha = any(component.is_alpha for component in frame.format.components)
            pixels = np.rot90(frame.to_ndarray(format="rgba" if has_alpha else "rgb24"), turns)
            yield time, Photo(np.ascontiguousarray(pixels[..., :3]), pixels[..., 3] if has_alpha else None)
        # A file that is cut between two frames decodes without an error.
        if start is None or time + frame.duration * stream.time_base + 1 < (stream.duration or 0) * stream.time_base:
            raise InputError(f"{self._path} ends after {max(0, float(time)):.1f} s, too early: copy it again.")


@contextmanager
def open_video(path: StrPath) -> Iterator[Video]:
    """A failure to decode the video, inside the block too, is an InputError that names it."""
    import av

    try:
        # Absolute, or FFmpeg would take a name with a colon for an address.
        with av.open(str(Path(path).absolute()), metadata_errors="replace") as container:
            yield Video(container, path)
    except OSError:
        raise
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is truncated, damaged or not a video ({error.strerror}): copy it again, or save it as MP4."
        ) from None


@contextmanager
def write_video(path: StrPath, like: Video, stamp: str) -> Iterator[Callable[[Fraction, np.ndarray], None]]:
    """Yield a function that takes a time and a uint8 frame: grey (H, W) for H.264, or RGBA for ProRes 4444."""
    import av

    with atomic_path(path) as partial, av.open(str(partial.absolute()), "w") as container:
        container.metadata["comment"] = _STAMP + stamp

        def write(time: Fraction, pixels: np.ndarray) -> None:
            if not container.streams:
                _add_stream(container, like, pixels)
            frame = av.VideoFrame.from_ndarray(pixels, format="gray" if pixels.ndim == 2 else "rgba")
            stream = container.streams.video[0]
            frame = frame.reformat(
                stream.width, stream.height, stream.pix_fmt, dst_colorspace="ITU709", dst_color_range="MPEG"
            )
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            mux(stream.encode(frame))

        def mux(packets: list) -> None:
            for packet in packets:
                packet.duration = round(1 / like.rate / packet.time_base)
                container.mux(packet)

        yield write
        mux(container.streams.video[0].encode())


def _add_stream(container: Any, like: Video, pixels: np.ndarray) -> None:
    height, width = pixels.shape[:2]
    if pixels.ndim == 3:
        stream = container.add_stream("prores_ks", like.rate, {"profile": "4444"})
        stream.pix_fmt = "yuva444p10le"
    else:
        # Reordered frames would make the length wrong where the rate varies.
        stream = container.add_stream("libx264", like.rate, {"crf": "12", "preset": "veryfast", "bf": "0"})
        # More players read 4:2:0, but it needs even sides.
        stream.pix_fmt = "yuv444p" if height % 2 or width % 2 else "yuv420p"
    stream.width, stream.height = width, height
    codec = stream.codec_context
    codec.time_base, codec.sample_aspect_ratio = _TICK, like.pixel_aspect
    codec.colorspace = 1  # BT.709
