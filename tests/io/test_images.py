import struct
import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from mmseg_ext.errors import InputError
from mmseg_ext.io import images
from mmseg_ext.io.images import image_size, read_grey, read_samples, to_bytes, write_image
from mmseg_ext.io.photos import read_image, to_rgb
from tests.picture_files import GREY, RGB, png_chunk


@pytest.mark.parametrize(
    ("name", "picture", "twin"),
    [
        ("a.bmp", Image.fromarray(RGB), RGB),
        ("a.TIF", Image.fromarray(RGB), RGB),
        ("é b.webp", Image.fromarray(RGB), RGB),
        ("rgba.png", Image.fromarray(RGB).convert("RGBA"), RGB),
        *[(f"a{suffix}", Image.fromarray(RGB), RGB) for suffix in (".jp2", ".tga", ".qoi", ".ppm", ".apng")],
        ("a.gif", Image.fromarray(GREY), GREY),
        ("cmyk.tif", Image.fromarray(RGB).convert("CMYK"), RGB),
        ("grey.png", Image.fromarray(GREY), GREY),
        ("grey_alpha.png", Image.fromarray(GREY).convert("LA"), GREY),
        ("palette.png", Image.fromarray(GREY).convert("P"), GREY),
        ("16.png", Image.fromarray(GREY.astype(np.uint16) * 257), GREY),
        ("16.pgm", Image.fromarray(GREY.astype(np.uint16) * 257), GREY),
        ("big_endian.tif", Image.fromarray((GREY.astype(np.uint16) * 257).astype(">u2")), GREY),
        ("float.tif", Image.fromarray(GREY / np.float32(255)), GREY),
        ("one.png", Image.fromarray(RGB[:1, :1]), RGB[:1, :1]),
    ],
)
def test_every_form_reads_as_its_rgb_twin(tmp_path, name, picture, twin):
    picture.save(tmp_path / name, lossless=True)
    pixels = read_image(tmp_path / name)
    assert pixels.dtype == np.uint8 and pixels.flags.writeable
    np.testing.assert_array_equal(pixels, np.broadcast_to(np.atleast_3d(twin), (*twin.shape[:2], 3)))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("turn", range(1, 9))
@pytest.mark.parametrize("band_pixels", [500, 10**6])
def test_exif_rotation_equals_pillows(tmp_path, monkeypatch, suffix, turn, band_pixels):
    monkeypatch.setattr(images, "_BAND_PIXELS", band_pixels)
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[274] = turn
    Image.fromarray(RGB).save(path, exif=exif)
    with Image.open(path) as picture:
        upright = ImageOps.exif_transpose(picture)
    assert image_size(path) == ((53, 37) if turn >= 5 else (37, 53))
    np.testing.assert_array_equal(read_image(path), upright)
    np.testing.assert_array_equal(read_grey(path), upright.convert("L"))
    np.testing.assert_array_equal(to_rgb(upright), upright)


@pytest.mark.parametrize("grey", [GREY, GREY.astype(np.uint16) * 200, GREY * np.float32(0.5)])
def test_grey_keeps_its_depth(tmp_path, grey):
    Image.fromarray(grey).save(tmp_path / "a.tif")
    np.testing.assert_array_equal(read_grey(tmp_path / "a.tif"), grey, strict=True)


@pytest.mark.parametrize("array", [RGB, RGB / 255, RGB.astype(int), RGB * np.uint16(257), RGB * np.float16(1)])
def test_arrays_of_any_depth(array):
    np.testing.assert_array_equal(to_rgb(array), RGB, strict=True)


@pytest.mark.parametrize("shape", [(3, 20, 20), (5,), (0, 4, 3), (1, 4, 4, 3)])
def test_other_arrays_are_refused(shape):
    with pytest.raises(InputError, match="not a picture"):
        to_rgb(np.zeros(shape, np.uint8))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".bmp", ".tif"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_truncated_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"cut{suffix}"
    write_image(path, RGB)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"cut\{suffix} is truncated"):
        read_image(path)


def png_header(width, height):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT")


@pytest.mark.filterwarnings("error")
def test_pixel_limit_lies_above_real_cameras(tmp_path):
    path = tmp_path / "a.png"
    path.write_bytes(png_header(16320, 12240))
    assert image_size(path) == (12240, 16320)
    for side in (16000, 100000):
        path.write_bytes(png_header(side, side))
        with pytest.raises(InputError, match="250 megapixels"):
            read_image(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".webp", ".gif"])
def test_our_commands_lift_pillows_limit_and_put_it_back(tmp_path, monkeypatch, suffix):
    assert Image.MAX_IMAGE_PIXELS == 89_478_485
    Image.fromarray(RGB).save(tmp_path / f"a{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 500)
    monkeypatch.setattr(images, "_BAND_PIXELS", 500)
    with images.our_pixel_limit():
        assert read_image(tmp_path / f"a{suffix}").shape == RGB.shape
    assert Image.MAX_IMAGE_PIXELS == 500


@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.float64])
@pytest.mark.parametrize("turn", [1, 3, 6, 7])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_deep_tiffs_keep_every_bit_and_are_upright(tmp_path, dtype, turn, channels):
    stored = np.dstack([RGB, GREY])[..., :channels].squeeze()
    photometric, tag = "rgb" if channels > 1 else "minisblack", (274, "H", 1, turn)
    tifffile.imwrite(tmp_path / "a.tif", stored.astype(dtype) * 3, photometric=photometric, extratags=[tag])
    picture = Image.fromarray(stored)
    picture.getexif()[274] = turn
    np.testing.assert_array_equal(
        read_samples(tmp_path / "a.tif"), np.asarray(ImageOps.exif_transpose(picture), int) * 3
    )


def test_an_orientation_after_the_pixels_counts(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    write_image(path := tmp_path / "a.png", RGB)
    path.write_bytes(path.read_bytes()[:-12] + png_chunk(b"eXIf", exif.tobytes()[6:]) + png_chunk(b"IEND"))
    assert image_size(path) == (53, 37)
    np.testing.assert_array_equal(read_image(path), np.rot90(RGB, -1))
    np.testing.assert_array_equal(to_rgb(Image.open(path)), np.rot90(RGB, -1))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.psd", b"8BPS\0\1", "Photoshop document, which is not supported"),
        ("a.jpg", b"\xff\x0a\0", "JPEG XL, which is not supported"),
        ("a.NEF", b"II*\0", "raw file, which is not supported"),
        ("a.png", b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        ("a.xcf", b"gimp xcf", "not in a supported picture format"),
    ],
)
def test_a_sound_file_of_another_kind_is_not_called_damaged(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_image(tmp_path / name)


@pytest.mark.parametrize("layout", [dict(planarconfig="contig"), dict(planarconfig="separate", photometric="rgb")])
def test_a_tiff_of_a_rare_layout_is_called_that(tmp_path, layout):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((3, 9, 7), np.uint16), **{"photometric": "minisblack", **layout})
    with pytest.raises(InputError, match=r"is a TIFF with .* not supported"):
        read_image(tmp_path / "a.tif")


def test_large_photo_is_not_copied_whole(tmp_path):
    Image.new("RGB", (6000, 4000)).save(tmp_path / "a.jpg")
    tracemalloc.start()
    pixels = read_image(tmp_path / "a.jpg")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * pixels.nbytes


def test_bytes_are_rounded_and_clipped():
    assert to_bytes(np.array([-1, 0.4 / 255, 0.6 / 255, 1, 2])).tolist() == [0, 0, 1, 255, 255]
    np.testing.assert_array_equal(to_bytes(GREY / 255), GREY)


@pytest.mark.parametrize("pixels", [GREY, RGB, np.dstack([RGB, GREY])])
def test_written_pictures_read_back(tmp_path, pixels):
    write_image(tmp_path / "new" / "a.png", pixels)
    np.testing.assert_array_equal(Image.open(tmp_path / "new" / "a.png"), pixels)


@pytest.mark.parametrize("name", ["a.jpg", "a.txt"])
def test_a_format_that_would_lose_the_picture_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="end the name with"):
        write_image(tmp_path / name, np.dstack([RGB, GREY]))
    assert not list(tmp_path.iterdir())
