"""What is drawn from a mask: mattes, backgrounds, crops, and steady videos."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from mmseg_ext.apis import MaskInferencer, MaskResult, mask_result
from mmseg_ext.apis.steady import SteadyMatte
from mmseg_ext.errors import InputError
from mmseg_ext.io.photos import Photo, to_photo
from tests.support import scene
from tests.tiny_models import tiny_model

RED, BLUE = (200, 20, 20), (20, 20, 200)


def square(**photo):
    """A red square on blue, in columns 30 to 70 and rows 20 to 50, with a half-clear column on its left."""
    alpha = np.zeros((80, 120), np.uint8)
    alpha[20:50, 30:70], alpha[20:50, 30] = 255, 100
    rgb = np.uint8(BLUE + alpha[..., None] / 255 * np.subtract(RED, BLUE) + 0.5)
    return MaskResult(np.float32(alpha / 255), Photo(rgb, **photo)).with_matte(alpha)


def test_a_cutout_is_solid_and_the_mask_stays_the_models():
    image, disc = scene(0, (96, 128))
    probabilities = cv2.GaussianBlur(np.float32(disc / 255), (0, 0), 1.5) * 0.9 + 0.04
    result = MaskResult(probabilities, Photo(image))
    matte, kernel = np.asarray(result.matte()), np.ones((13, 13), np.uint8)
    assert matte[cv2.erode(disc, kernel) > 0].min() == 255 and not matte[cv2.dilate(disc, kernel) == 0].any()
    assert np.array_equal(result.cutout().getchannel("A"), matte)
    assert result.to_image().getextrema() == (10, 240)


def test_an_empty_scene_is_clear_and_cannot_be_cropped():
    result = MaskResult(np.full((30, 40), 0.02, np.float32), Photo(scene(0, (30, 40))[0]))
    assert not np.asarray(result.cutout()).any()
    with pytest.raises(InputError, match="nothing to crop"):
        result.cutout(crop=True)


@pytest.mark.parametrize(("margin", "size"), [(0, (40, 30)), (5, (50, 40)), ("25%", (60, 50)), (25, (90, 75))])
def test_crops_line_up_and_end_at_the_pictures_edge(margin, size):
    result, options = square(dpi=(300, 300)), dict(crop=True, margin=margin)
    for image in (result.to_image(**options), result.matte(**options), result.cutout("blur", **options)):
        assert image.size == size and image.info["dpi"] == (300, 300)


@pytest.mark.parametrize(("threshold", "rim"), [(0.3, 255), (0.5, 0)])
def test_a_threshold_gives_two_values(threshold, rim):
    result = square()
    alpha = result.cutout(threshold=threshold).getchannel("A")
    for image in (result.to_image(threshold=threshold), result.matte(threshold=threshold), alpha):
        assert set(np.unique(image)) == {0, 255} and image.getpixel((30, 30)) == rim


@pytest.mark.parametrize("colour", ["lime", "#0f0", (0, 255, 0), np.full((3, 2, 3), (0, 255, 0), np.uint8)])
def test_a_background_replaces_the_old_one_in_the_rim_too(colour):
    image = square().cutout(colour)
    assert image.mode == "RGB" and image.getpixel((5, 5)) == (0, 255, 0) and image.getpixel((50, 30)) == RED
    np.testing.assert_allclose(image.getpixel((30, 35)), (78, 163, 8), atol=8)


def test_a_background_picture_covers_the_frame_unstretched():
    tall = np.zeros((400, 120, 3), np.uint8)
    tall[160:240] = 255
    assert np.asarray(square().cutout(tall))[:, 80:].min() == 255


def test_a_blurred_background_has_no_halo_of_the_object():
    np.testing.assert_allclose(square().cutout("blur").getpixel((71, 35)), BLUE, atol=2)


def test_a_background_is_converted_to_the_photos_profile():
    # sRGB with its red and blue primaries exchanged.
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    image = square(profile=swapped).cutout("red")
    assert image.info["icc_profile"] == swapped
    np.testing.assert_allclose(image.getpixel((5, 5)), (0, 0, 255), atol=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(background="blurry"), "not a colour"),
        (dict(background=""), "not a colour"),
        (dict(background="#ff000080"), "opaque"),
        (dict(background=(300, 0, 0)), "0 to 255"),
        (dict(margin=5), "crop too"),
        (dict(crop=True, margin=-5), "margin must"),
        (dict(threshold=128), "between 0 and 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        square().cutout(**options)


def test_choosing_again_embeds_once_and_forgets_the_last_choice(monkeypatch):
    masks, image = MaskInferencer(*tiny_model("mask")), scene(0)[0]
    first = masks.choose(main := masks(image), box=(0, 0, 30, 48))
    assert main.probabilities[:, 40:].any() and not first.probabilities[:, 40:].any()
    monkeypatch.setattr(masks.sam, "embed", None)
    assert not masks.choose(first, box=(34, 0, 64, 48)).probabilities[:, :25].any()
    assert np.array_equal(masks.choose(first).probabilities, main.probabilities)


def test_erased_areas_stay_empty():
    own = np.zeros((48, 64), np.uint8)
    own[:, 32:] = 255
    result = MaskInferencer(*tiny_model("mask"))(np.dstack([scene(0)[0], own]))
    assert result.probabilities.any()
    assert not any(np.asarray(image)[:, :32].any() for image in (result.to_image(), result.matte(), result.cutout()))


@pytest.mark.hub
def test_a_black_logo_on_transparency_is_its_own_cutout():
    disc = cv2.circle(np.zeros((200, 300), np.uint8), (150, 100), 60, 255, -1, cv2.LINE_AA)
    logo = Image.fromarray(np.dstack([disc * 0] * 3 + [disc]))
    cutout = np.asarray(MaskInferencer()(to_photo(logo)).cutout())
    assert np.abs(cutout[..., 3] - disc.astype(int)).sum() < 0.02 * disc.sum() and not cutout[..., :3].any()


def clip_mattes(monkeypatch, places):
    """Mattes (T, H, W) of a square at these columns, frame by frame and steadied, from a model with a restless rim."""
    monkeypatch.setattr(mask_result, "shared_matting", lambda _: lambda _, p: np.uint8(p * 255 + 0.5))
    random, results = np.random.default_rng(0), []
    for place in places:
        truth = np.zeros((80, 120), np.float32)
        truth[20:60, place : place + 30] = 1
        rgb = np.uint8(60 + 100 * truth[..., None] + random.normal(0, 6, (80, 120, 3)))
        soft = cv2.GaussianBlur(truth, (0, 0), 1.5) ** np.float32(random.uniform(0.6, 1.6))
        results.append(MaskResult(soft, Photo(rgb)))
    return (np.array([r.matte() for r in drawn], int) for drawn in (results, map(SteadyMatte(), results)))


def test_a_still_scene_flickers_less_than_half_as_much(monkeypatch):
    alone, steady = (np.abs(np.diff(mattes, axis=0)).mean() for mattes in clip_mattes(monkeypatch, [30] * 12))
    assert steady < 0.3 * alone


@pytest.mark.parametrize("places", [[10, 10, 11, 12, 13], [10, 10, 80, 40, 10]])
def test_a_moving_object_leaves_no_trail(places, monkeypatch):
    alone, steady = clip_mattes(monkeypatch, places)
    # Along the direction of movement, an edge looks still.
    assert np.abs(alone - steady)[2:, 26:54].max() <= 1
