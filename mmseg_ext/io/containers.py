"""Whether a video file is as long as it says. FFmpeg reads a cut file to its end without an error."""

import struct
from pathlib import Path
from typing import IO

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def is_cut_short(path: Path) -> bool:
    """For Matroska, WebM, AVI, WMV, MP4 and MOV, unless they were written as a stream, which states no length."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(8)
        if start.startswith(b"\x1a\x45\xdf\xa3"):
            return _matroska_end(file) > size
        if start.startswith(b"RIFF"):
            return _avi_end(file) > size
        if start.startswith(b"\x30\x26\xb2\x75"):
            return _asf_end(file) > size
        return start.endswith(b"ftyp") and _mp4_end(file, size) > size


def _matroska_end(file: IO[bytes]) -> int:
    """The file is a header and a segment. Each is an identifier, and a length whose first set bit ends its prefix."""
    end = 0
    for _ in range(2):
        file.seek(end + 4)
        field = file.read(8).ljust(8, b"\0")
        width = min(8, 9 - field[0].bit_length())
        unknown = (1 << 7 * width) - 1
        if (length := int.from_bytes(field[:width], "big") & unknown) == unknown:
            return 0
        end += 4 + width + length
    return end


def _avi_end(file: IO[bytes]) -> int:
    """Past a gigabyte, one RIFF chunk follows another."""
    end = file.seek(0)
    while len(header := file.read(8)) == 8 and header[:4] == b"RIFF" and header[4:] != b"\xff" * 4:
        end = file.seek(end + 8 + int.from_bytes(header[4:], "little"))
    return end


def _asf_end(file: IO[bytes]) -> int:
    _, _, properties = file.read(1 << 20).partition(_ASF_FILE_PROPERTIES)
    size, flags = struct.unpack_from("<24xQ40xI", properties.ljust(76, b"\0"))
    return 0 if flags & 1 else size  # That flag marks a broadcast.


def _mp4_end(file: IO[bytes], size: int) -> int:
    """Of the boxes that hold frames and their index. Phones append data of their own."""
    position = end = 0
    while position + 16 <= size:
        file.seek(position)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16))
        if (length := long_length if length == 1 else length) < 8:
            break
        position += length
        end = position if kind in (b"mdat", b"moov", b"moof") else end
    return end
