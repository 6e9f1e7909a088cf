import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from mmseg_ext.errors import InputError
from mmseg_ext.io.images import image_size
from mmseg_ext.io.photos import read_image, to_photo, to_photos
from mmseg_ext.io.saving import save_picture
from tests.picture_files import BGR_PROFILE, GREY, RGB, SRGB, grey_ink_profile

DISC = np.hypot(*np.ogrid[-18:19, -26:27]) < 12


@pytest.mark.parametrize(("left", "right", "backdrop"), [(0, 0, 255), (255, 255, 0), (0, 255, 128), (128, 128, 255)])
def test_a_logo_stands_out_from_its_backdrop(left, right, backdrop):
    ink = np.broadcast_to(np.where(np.arange(53) < 26, left, right), DISC.shape)
    photo = to_photo(np.dstack([ink, DISC * 255]).astype(np.uint8))
    np.testing.assert_array_equal(photo.rgb[..., 1], np.where(DISC, ink, backdrop))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp"])
def test_hidden_colours_change_nothing(tmp_path, name):
    alpha = np.where(DISC, GREY, 0)
    Image.fromarray(np.dstack([RGB, alpha])).save(tmp_path / name, lossless=True, exact=True)
    visible = RGB * (alpha > 0)[..., None]
    photo, erased = to_photo(tmp_path / name), to_photo(np.dstack([visible, alpha]))
    np.testing.assert_array_equal(photo.rgb, erased.rgb)
    np.testing.assert_array_equal(photo.colours, visible)
    backdrop = Image.new("RGBA", (53, 37), tuple(photo.rgb[0, 0]))
    shown = Image.alpha_composite(backdrop, Image.fromarray(np.dstack([RGB, alpha])))
    np.testing.assert_allclose(photo.rgb, np.asarray(shown, int)[..., :3], atol=1)


@pytest.mark.parametrize("mode", ["P", "L", "I;16"])
def test_a_colour_key_is_transparency(tmp_path, mode):
    picture = Image.fromarray(DISC * np.uint16(4000)) if mode == "I;16" else Image.fromarray(DISC).convert(mode)
    picture.save(tmp_path / "a.png", transparency=0)
    np.testing.assert_array_equal(to_photo(tmp_path / "a.png").alpha, DISC * 255)


def test_models_see_srgb_and_cutouts_keep_the_files_colours(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png", icc_profile=BGR_PROFILE)
    photo = to_photo(tmp_path / "a.png")
    np.testing.assert_allclose(photo.rgb.astype(int), RGB[..., ::-1], atol=2)
    assert np.array_equal(photo.colours, RGB) and photo.profile == BGR_PROFILE


@pytest.mark.parametrize("profile", [SRGB, SRGB[:200], grey_ink_profile()], ids=["srgb", "cut", "cmyk"])
def test_other_profiles_leave_rgb_as_it_is(tmp_path, profile):
    Image.fromarray(RGB).save(tmp_path / "a.png", icc_profile=profile)
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), RGB)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_cmyk_goes_through_its_profile(tmp_path, name):
    inks = Image.new("CMYK", (32, 16))
    inks.paste((255, 0, 0, 0), (16, 0, 32, 16))
    inks.save(tmp_path / name, icc_profile=grey_ink_profile())
    photo = to_photo(tmp_path / name)
    np.testing.assert_allclose(photo.rgb[8, [4, 28]].astype(int), [[255] * 3, [0] * 3], atol=4)
    assert photo.profile is None


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_phone_formats_are_upright(tmp_path, name):
    picture, exif = Image.fromarray(RGB[:2, :3]).resize((96, 64)), Image.Exif()
    exif[274] = 6
    if name == "a.heic":
        pillow_heif.from_pillow(picture).save(tmp_path / name, exif=exif.tobytes(), quality=90)
    else:
        picture.save(tmp_path / name, exif=exif, quality=90)
    registered = "HEIF" in Image.OPEN  # Gradio does that.
    assert image_size(tmp_path / name) == (96, 64) and ("HEIF" in Image.OPEN) == registered
    assert np.abs(read_image(tmp_path / name) - np.rot90(np.asarray(picture, int), -1)).mean() < 3


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.tif"])
def test_every_frame_is_read_and_none_passes_for_the_file(tmp_path, name):
    frames = [GREY, ~GREY, GREY // 2]
    first, *rest = map(Image.fromarray, frames)
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=[40, 80, 120], lossless=True)
    photos = list(to_photos(tmp_path / name))
    np.testing.assert_array_equal([photo.rgb[..., 0] for photo in photos], frames)
    assert [photo.milliseconds for photo in photos] == ([None] * 3 if name == "a.tif" else [40, 80, 120])
    with pytest.raises(InputError, match="has 3 frames"):
        to_photo(tmp_path / name)


def test_thumbnails_and_gain_maps_are_no_frames(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(RGB[::4, ::4], subfiletype=1)
        file.write(RGB)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), RGB)
    Image.fromarray(RGB).save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[Image.new("L", (9, 9))])
    assert read_image(tmp_path / "a.jpg").shape == RGB.shape


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp", "a.tif"])
def test_resolution_and_profile_survive_saving(tmp_path, name):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(RGB).save(tmp_path / "in.jpg", dpi=(300, 150), icc_profile=BGR_PROFILE, exif=exif)
    save_picture(tmp_path / name, Image.fromarray(RGB), like=to_photo(tmp_path / "in.jpg"))
    saved = to_photo(tmp_path / name)
    assert (saved.dpi, saved.profile) == ((150, 300), BGR_PROFILE)
    save_picture(tmp_path / name, Image.fromarray(RGB))
    assert to_photo(tmp_path / name).dpi is None
