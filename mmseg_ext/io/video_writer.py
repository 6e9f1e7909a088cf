"""Frames to a video, with the timing and the sound of another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from .files import atomic_path
from .saving import STAMP_KEY
from .video import Video, open_container

# Divisible by all the usual frame rates.
_TICK = Fraction(1, 120_000)
# Sound in these codecs plays from MP4 and MOV, and is copied. Any other becomes AAC.
_COPIED_SOUND = ("aac", "ac3", "eac3", "alac")
_BT709 = 1


@contextmanager
def write_video(path: Path, like: Video, stamp: str) -> Iterator[Callable[[Fraction, np.ndarray], None]]:
    """Yield a function that takes a time and a uint8 frame, grey (H, W), RGB or RGBA. All frames have one size.

    A `.mov` is ProRes 4444, which holds transparency, and anything else is H.264.
    """
    import av

    with atomic_path(path) as partial, open_container(partial, "w") as container, open_container(like.path) as source:
        container.metadata["comment"] = f"{STAMP_KEY} {stamp}"
        sound = _Sound(source, container)

        def write(time: Fraction, pixels: np.ndarray) -> None:
            layout = {1: "gray", 3: "rgb24", 4: "rgba"}[np.atleast_3d(pixels).shape[2]]
            if layout == "rgba" and path.suffix != ".mov":
                raise InputError(f"{path} cannot hold transparency: end the name with .mov.")
            if not container.streams:
                _add_stream(container, like, pixels.shape, path.suffix == ".mov")
                sound.begin(like.start)
            stream = container.streams.video[0]
            frame = av.VideoFrame.from_ndarray(pixels, format=layout)
            frame = frame.reformat(format=stream.codec_context.pix_fmt, dst_colorspace="ITU709", dst_color_range="MPEG")
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            mux(stream.encode(frame))
            sound.copy_until(time)

        def mux(packets: list) -> None:
            for packet in packets:
                packet.duration = round(1 / like.rate / packet.time_base)
                container.mux(packet)

        yield write
        mux(container.streams.video[0].encode())
        sound.finish()


def _add_stream(container: Any, like: Video, shape: tuple[int, ...], transparent: bool) -> None:
    height, width = shape[:2]
    if transparent:
        stream = container.add_stream("prores_ks", like.rate, {"profile": "4444"})
        stream.codec_context.pix_fmt = "yuva444p10le"
    else:
        # Reordered frames would make the length wrong where the rate varies.
        stream = container.add_stream("libx264", like.rate, {"crf": "12", "preset": "veryfast", "bf": "0"})
        # More players read 4:2:0, but it needs even sides.
        stream.codec_context.pix_fmt = "yuv444p" if height % 2 or width % 2 else "yuv420p"
    codec = stream.codec_context
    codec.width, codec.height = width, height
    codec.time_base, codec.sample_aspect_ratio = _TICK, like.pixel_aspect
    codec.colorspace = codec.color_primaries = codec.color_trc = _BT709


class _Sound:
    """Passes every sound track of `source` on to `target`, in step with the frames."""

    def __init__(self, source: Any, target: Any) -> None:
        self._source, self._target, self._start = source, target, Fraction(0)
        self._tracks: dict[int, Any] = {}
        self._encoded: set[int] = set()
        self._last_times: dict[int, Fraction] = {}
        self._packets: Iterator[Any] = iter(())

    def begin(self, start: Fraction) -> None:
        """`start` is the time in the source that becomes 0."""
        streams = [
            stream for stream in self._source.streams.audio if stream.codec_context and stream.codec_context.rate
        ]
        for stream in streams:
            if stream.codec_context.name in _COPIED_SOUND:
                self._tracks[stream.index] = self._target.add_stream_from_template(stream)
            else:
                layout = {1: "mono", 6: "5.1"}.get(stream.codec_context.channels, "stereo")
                track = self._tracks[stream.index] = self._target.add_stream("aac", 48_000, layout=layout)
                track.codec_context.bit_rate = 96_000 * track.codec_context.channels
                self._encoded.add(stream.index)
        self._start = start
        if streams:
            self._packets = (packet for packet in self._source.demux(streams) if packet.size)

    def copy_until(self, time: float | Fraction) -> None:
        for packet in self._packets:
            index, stated = packet.stream.index, packet.dts is not None and packet.dts * packet.time_base
            for passed in self._encode(packet) if index in self._encoded else self._shift(packet):
                self._mux(index, passed)
            if stated - self._start > time:
                return

    def finish(self) -> None:
        self.copy_until(float("inf"))
        for index in self._encoded:
            for packet in self._tracks[index].encode():
                self._mux(index, packet)

    def _shift(self, packet: Any) -> Iterator[Any]:
        if packet.dts is not None:
            packet.pts = packet.dts = packet.dts - round(self._start / packet.time_base)
            yield packet

    def _encode(self, packet: Any) -> Iterator[Any]:
        import av

        with suppress(av.InvalidDataError):  # Recordings start inside a packet, which players pass over.
            for frame in packet.decode():
                if frame.pts is not None:
                    frame.pts -= round(self._start / frame.time_base)
                yield from self._tracks[packet.stream.index].encode(frame)

    def _mux(self, index: int, packet: Any) -> None:
        # MP4 refuses times that step back, as they do where recordings were joined.
        if (time := packet.dts * packet.time_base) > self._last_times.get(index, time - 1):
            self._last_times[index], packet.stream = time, self._tracks[index]
            self._target.mux(packet)
