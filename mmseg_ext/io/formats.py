"""The formats that are read, and what their headers state."""

import importlib
import os
import struct
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from ..errors import InputError

# By Pillow's plugin. Content decides among them, since downloads are often misnamed.
_FORMATS = {
    "Jpeg": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "Png": (".png", ".apng"),
    "WebP": (".webp",),
    "Tiff": (".tif", ".tiff"),
    "Bmp": (".bmp",),
    "Gif": (".gif",),
    "Heif": (".heic", ".heif", ".hif"),
    "Avif": (".avif",),
    "Jpeg2K": (".jp2", ".j2k", ".jpx", ".jpf"),
    "Ppm": (".ppm", ".pgm", ".pbm", ".pnm"),
    "Qoi": (".qoi",),
    "Tga": (".tga",),
}
IMAGE_SUFFIXES = tuple(suffix for suffixes in _FORMATS.values() for suffix in suffixes)
# The suffixes of formats that can hold more than 8 bits a sample.
DEEP_SUFFIXES = (*_FORMATS["Png"], *_FORMATS["Tiff"], *_FORMATS["Jpeg2K"], *_FORMATS["Ppm"])
VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv"),
    *(".mts", ".m2ts", ".3gp", ".flv", ".ogv"),
)

# Most of these are TIFF files, whose first picture is only a preview.
_RAW_SUFFIXES = (".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".orf", ".rw2", ".raf", ".pef", ".srw")
_UNSUPPORTED = {
    (b"8BPS",): "a Photoshop document",
    (b"\xff\x0a", b"\0\0\0\x0cJXL "): "JPEG XL",
    (b"v/1\x01",): "OpenEXR",
    (b"#?RADIANCE", b"#?RGBE"): "a Radiance HDR picture",
    (b"%PDF", b"%!PS", b"<svg"): "a vector drawing",
    (b"\0\0\x01\0",): "an icon file",
}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def unsupported(path: object, kind: str) -> InputError:
    return InputError(f"{path} is {kind}, which is not supported: save it as PNG or JPEG.")


def read_header(file: IO[bytes], path: str) -> Image.Image:
    """What `Image.open` gives, without its pixel limit, which can only be raised for the whole process.

    `info` gains `white` where the header states the value of white, `zero_is_white` where Pillow leaves a negative
    as it is, and `deep_colour` where it cannot give all the bits of the pixels.
    """
    suffix, start = Path(path).suffix.lower(), file.read(32)
    file.seek(0)
    if suffix in _RAW_SUFFIXES:
        raise unsupported(path, "a camera's raw file")
    if opener := _opener(start, suffix):
        image = opener(file, path)
        if image.format == "PNG":
            _read_png_chunks(image, file)
        elif image.format == "PPM" and image.mode in ("I", "RGB"):
            _read_netpbm_depth(image)
        elif image.format == "JPEG2000" and image.mode in ("RGB", "RGBA"):
            _read_jpeg2000_depth(image, file)
        return image
    for signatures, kind in _UNSUPPORTED.items():
        if start.startswith(signatures):
            raise unsupported(path, kind)
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer: fetch the picture with `git lfs pull`.")
    if suffix in IMAGE_SUFFIXES:
        raise SyntaxError("no picture's header")
    raise InputError(f"{path} is not in a supported picture format: save it as PNG or JPEG.")


def decode_deep_colour(image: Any) -> np.ndarray:
    """(H, W) or (H, W, C). Pillow keeps only the high byte of 16-bit colour, and reads no colour floats."""
    import cv2

    page = image.tell()
    _, pages = cv2.imdecodemulti(np.memmap(image.filename, mode="r"), cv2.IMREAD_UNCHANGED, range=(page, page + 1))
    if not pages or pages[0].shape[:2] != image.size[::-1]:
        raise ValueError("its pixels cannot be decoded")
    samples = pages[0].astype(np.float32) if pages[0].dtype == np.float64 else pages[0]
    if samples.ndim == 2:
        return samples
    # A TIFF's fourth channel is 0, of no meaning; 1, an alpha that the colours are multiplied by; or 2, a plain alpha.
    (meaning,) = getattr(image, "tag_v2", {}).get(Tag.ExtraSamples) or (2,)
    samples = samples[..., [2, 1, 0, 3][: samples.shape[2] if meaning else 3]]
    if meaning == 1:
        opaque = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
        opacity = np.maximum(samples[..., 3:] / np.float32(opaque), 1e-9)
        samples[..., :3] = np.minimum(samples[..., :3] / opacity, opaque)
    return samples


def _opener(start: bytes, suffix: str) -> Callable[[IO[bytes], str], Any] | None:
    for name, suffixes in _FORMATS.items():
        if name == "Heif":
            if start[4:8] == b"ftyp" and b"avif" not in start and b"avis" not in start:
                # Registering it would change what the host's own `Image.open` does.
                from pillow_heif import HeifImageFile

                return HeifImageFile
            continue
        importlib.import_module(f"PIL.{name}ImagePlugin")
        opener, accepts = Image.OPEN[name.upper().replace("2K", "2000")]
        if accepts(start) is True if accepts else suffix in suffixes:  # TGA has no signature.
            return _Tiff if name == "Tiff" else opener
    return None


def _read_png_chunks(image: Image.Image, file: IO[bytes]) -> None:
    """Pillow passes over `sBIT`, and finds an `eXIf` after the pixels only by decoding them."""
    resume = file.tell()
    file.seek(24)
    bits, colour_type = file.read(2)
    image.info["deep_colour"] = bits == 16 and colour_type != 0 and not getattr(image, "is_animated", False)
    file.seek(8)
    while len(header := file.read(8)) == 8 and header[4:] != b"IEND":
        length, kind = struct.unpack(">I4s", header)
        content = file.read(min(length, 1 << 20)) if kind in (b"sBIT", b"eXIf") else b""
        if kind == b"sBIT" and bits == 16 and content:
            image.info["white"] = 2 ** content[0] - 1
        elif kind == b"eXIf":
            image.info["exif"] = b"Exif\0\0" + content
        file.seek(length - len(content) + 4, os.SEEK_CUR)
    file.seek(resume)


def _read_netpbm_depth(image: Any) -> None:
    """Pillow rescales by the header's largest value. 65535 is written for any depth, and so states none."""
    arguments = image.tile[0][3]
    largest = arguments[-1] if isinstance(arguments, tuple) else None
    if image.mode == "RGB":
        image.info["deep_colour"] = largest == 65535
    elif largest not in (None, 65535):
        image.info["white"] = 65535


def _read_jpeg2000_depth(image: Image.Image, file: IO[bytes]) -> None:
    """The code stream's first segment holds the bits of a sample, less one."""
    file.seek(0)
    _, _, segment = file.read(1 << 16).partition(b"\xff\x4f\xff\x51")
    image.info["deep_colour"] = segment[38:39] == b"\x0f"


class _Tiff(TiffImagePlugin.TiffImageFile):
    """Pillow's reader, which here also opens pages of colour floats and of doubles, for OpenCV to decode."""

    def _setup(self) -> None:
        tags = self.tag_v2
        bits, samples = max(tags.get(Tag.BitsPerSample, (1,))), tags.get(Tag.SamplesPerPixel, 1)
        is_rgb = tags.get(Tag.PhotometricInterpretation) == 2 and samples in (3, 4)
        self.info = {"deep_colour": is_rgb and bits > 8}
        try:
            super()._setup()
        except (SyntaxError, KeyError) as error:
            if Tag.StripOffsets not in tags and Tag.TileOffsets not in tags:
                raise
            if isinstance(error, KeyError):
                raise unsupported(self.filename, "a TIFF with a rare compression") from None
            if bits < 32 or not (is_rgb or samples == 1):
                kind = f"{bits}-bit {'floats' if 3 in tags.get(Tag.SampleFormat, ()) else 'integers'}"
                raise unsupported(self.filename, f"a TIFF with {samples} channel(s) of {kind}") from None
            self._mode, self.tile = {1: "F", 3: "RGB", 4: "RGBA"}[samples], []
            self.info.update(deep_colour=True, icc_profile=tags.get(Tag.InterColorProfile))
        if self.info["deep_colour"] and samples > 1 and tags.get(Tag.PlanarConfiguration) == 2:
            raise unsupported(self.filename, f"a TIFF with separate planes of {bits} bits")
        self.info["zero_is_white"] = bits > 8 and tags.get(Tag.PhotometricInterpretation) == 0
        largest = max(tags.get(Tag.MaxSampleValue) or (2**bits - 1,))
        if 255 <= largest < 65535 and bits in (12, 16):
            self.info["white"] = largest

    def load_seek(self, position: int) -> None:
        """Having this keeps Pillow from mapping the file into memory, which garbles turned pages."""
        self.fp.seek(position)  # type: ignore[union-attr]

    def load_prepare(self) -> None:
        if self._im is None:  # Pillow would apply its own pixel limit here.
            self.im = Image.core.new(self.mode, self._tile_size)
        super().load_prepare()
