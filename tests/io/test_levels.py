import logging

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from mmseg_ext.errors import InputError
from mmseg_ext.io.levels import white_levels
from mmseg_ext.io.photos import photos_of, read_image, to_photo, to_photos
from tests.picture_files import GREY, RGB, SRGB, png_chunk


def write(path, values, dtype=np.uint16):
    cv2.imwrite(str(path), np.asarray(values[..., ::-1] if values.ndim == 3 else values, dtype))
    return path


def assert_twin(pixels, twin):
    np.testing.assert_allclose(pixels.astype(int), np.broadcast_to(np.atleast_3d(twin), pixels.shape), atol=1)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("twin", [GREY, RGB], ids=["grey", "rgb"])
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm"])
def test_any_depth_in_16_bits_reads_as_its_twin_despite_a_hot_pixel(tmp_path, bits, twin, suffix):
    values = twin.astype(np.uint16) << (bits - 8)
    values[0, 0] = 65535
    assert_twin(read_image(write(tmp_path / f"a{suffix}", values))[1:], twin[1:])


@pytest.mark.parametrize("white", [1, 255, 4095])
@pytest.mark.parametrize("twin", [GREY, RGB], ids=["grey", "rgb"])
def test_floats_may_overshoot(tmp_path, white, twin):
    values = twin / np.float32(255) * white
    values[0], values[1, 0], values[2, 0] = 1.2 * white, 1e6, np.nan
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb" if twin.ndim == 3 else None)
    assert_twin(read_image(tmp_path / "a.tif")[3:], twin[3:])


@pytest.mark.parametrize("opaque", [4095, 65535])
def test_deep_alpha(tmp_path, opaque):
    cv2.imwrite(str(tmp_path / "a.png"), np.dstack([RGB[..., ::-1] * 16.0, GREY / 255 * opaque]).astype(np.uint16))
    photo = to_photo(tmp_path / "a.png")
    assert_twin(photo.alpha[..., None], GREY)
    assert_twin(photo.colours[GREY > 1][None], RGB[GREY > 1][None])


@pytest.mark.parametrize(
    ("values", "layout", "twin"),
    [
        (np.dstack([RGB * 128.0, np.full(GREY.shape, 2**15)]), dict(photometric="rgb", extrasamples=[1]), RGB),
        (np.dstack([RGB * 257.0, 0 * GREY]), dict(photometric="rgb", extrasamples=[0]), RGB),
        (~GREY * 257.0, dict(photometric="miniswhite"), GREY),
    ],
    ids=["premultiplied", "no alpha", "negative"],
)
def test_a_deep_tiff_says_what_its_values_mean(tmp_path, values, layout, twin):
    tifffile.imwrite(tmp_path / "a.tif", values.astype(np.uint16), **layout)
    assert_twin(to_photo(tmp_path / "a.tif").colours, twin)


def test_12_bits_in_a_colour_jpeg_2000(tmp_path):
    cv2.imwrite(str(tmp_path / "a.jp2"), RGB[..., ::-1] * np.uint16(16), [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000])
    assert_twin(read_image(tmp_path / "a.jp2"), RGB)


def test_a_dark_picture_stays_dark_in_its_set_and_the_log_says_how(tmp_path, caplog):
    paths = [write(tmp_path / "day.png", GREY * 16.0), write(tmp_path / "night.png", GREY * 0.7)]
    with caplog.at_level(logging.INFO, "mmseg_ext"):
        levels = white_levels([*paths, write(tmp_path / "bytes.png", GREY, np.uint8)])
    assert levels == dict.fromkeys(paths, 4095) and "2 16-bit grey PNG file(s)" in caplog.text
    assert [photo.rgb.max() for photo in photos_of([paths[1], GREY, str(paths[0])])] == [11, 255, 254]
    assert to_photo(paths[1]).white == 255


def test_the_pages_of_a_stack_are_one_set(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.uint16([RGB * 0.7, RGB * 16.0]), photometric="rgb")
    assert [photo.rgb.max() for photo in to_photos(tmp_path / "a.tif")] == [11, 254]


def test_what_a_file_states_comes_first(tmp_path):
    dark = GREY.astype(np.uint16) * 3
    png = write(tmp_path / "a.png", dark).read_bytes()
    (tmp_path / "a.png").write_bytes(png[:33] + png_chunk(b"sBIT", b"\x0c") + png[33:])
    tifffile.imwrite(tmp_path / "b.tif", dark, extratags=[(281, "H", 1, 16383)])
    (tmp_path / "c.pgm").write_bytes(b"P5 53 37 4095\n" + dark.astype(">u2").tobytes())
    Image.fromarray(dark).save(tmp_path / "d.png", icc_profile=SRGB)
    assert [read_image(path).max() for path in sorted(tmp_path.iterdir())] == [48, 12, 48, 3]


@pytest.mark.parametrize(
    ("scales", "dtype", "cause"),
    [
        ([4, 257], np.uint16, "0.tif ends at 1020, but .*1.tif at 65535"),
        ([1 / 400, 1], np.float32, "0.tif ends at 0.63"),
        ([1 / 30], np.float32, "0.tif holds values from 0 to 8.5"),
        ([-1], np.float32, "0.tif holds values from -255"),
    ],
)
def test_what_stays_ambiguous_is_refused_until_the_option_settles_it(tmp_path, scales, dtype, cause):
    paths = [write(tmp_path / f"{index}.tif", GREY * float(scale), dtype) for index, scale in enumerate(scales)]
    with pytest.raises(InputError, match=f"{cause}.*--white-level"):
        white_levels(paths)
    assert white_levels(paths, 9) == dict.fromkeys(paths, 9)
