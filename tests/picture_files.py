"""Parts of picture files that Pillow does not write."""

import struct
import zlib

import numpy as np
from PIL import ImageCms

RGB = np.random.default_rng(0).integers(0, 256, (37, 53, 3), np.uint8)
GREY = RGB[..., 0]
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# A profile under which the first channel is blue, and the third red.
BGR_PROFILE = SRGB.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")


def png_chunk(kind, content=b""):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def grey_ink_profile():
    """A CMYK profile for a press whose four inks are all black."""
    lightness = [255 * (corner == 0) for corner in range(16)]
    ramp, identity = bytes(range(256)), struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    grid = bytes(value for level in lightness for value in (level, 128, 128))
    table = b"mft1\0\0\0\0" + bytes([4, 3, 2, 0]) + identity + ramp * 4 + grid + ramp * 3
    header = struct.pack(">I4xI", 144 + len(table), 0x02100000) + b"prtrCMYKLab " + SRGB[24:128]
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
