"""The shipped matte network, on drawn scenes whose mattes are known."""

import cv2
import numpy as np
import pytest
import torch
from skimage import data

from mmseg_ext.apis import matting as module
from mmseg_ext.apis.matting import Matting
from mmseg_ext.errors import InputError
from mmseg_ext.models.matting.cascade import resolutions


@pytest.fixture(scope="module")
def matting():
    return Matting()


def disc(shape, centre, radius):
    return (np.hypot(*(np.indices(shape) - np.reshape(centre, (2, 1, 1)))) < radius).astype(np.float32)


def hairy_ball(zoom=1):
    """A photo, its matte, and probabilities that are airbrushed and neither quite 0 nor 1."""
    shape = (480 * zoom, 600 * zoom)
    alpha = (disc(shape, (240 * zoom, 300 * zoom), 70 * zoom) * 255).astype(np.uint8)
    for angle in np.linspace(0, np.pi, 25):
        tip = np.array([300 + 86 * np.cos(angle), 240 - 86 * np.sin(angle)]) * zoom
        cv2.line(alpha, (300 * zoom, 240 * zoom), tip.astype(int).tolist(), 255, 2, cv2.LINE_AA)
    alpha = cv2.GaussianBlur(alpha, (0, 0), 0.6)
    share = alpha[..., None] / 255
    image = share * (200, 120, 50) + (1 - share) * cv2.resize(data.grass(), shape[::-1])[..., None] * (0.3, 0.6, 0.4)
    return image.astype(np.uint8), alpha, 0.02 + 0.95 * cv2.GaussianBlur(alpha / np.float32(255), (0, 0), 3 * zoom)


@pytest.mark.parametrize("zoom", [1, 3])
def test_the_object_is_solid_the_background_clear_and_the_rims_error_halved(matting, zoom):
    image, alpha, probabilities = hairy_ball(zoom)
    matte = matting(image, probabilities)
    window = np.ones((16 * zoom + 1,) * 2, np.uint8)
    solid, clear = cv2.erode(alpha, window) == 255, cv2.dilate(alpha, window) == 0
    assert (matte[solid] == 255).all() and not matte[clear].any()
    before, after = (np.abs(guess - alpha)[~solid & ~clear].mean() for guess in (255 * probabilities, 1.0 * matte))
    assert after < before / 2


def test_tiles_give_what_the_exported_module_gives_and_sharpen_the_rim(matting, monkeypatch):
    image, alpha, probabilities = (x[200:1100, 400:1401].copy() for x in hairy_ball(3))
    tiled = matting(image, probabilities).astype(int)
    whole = 255 * matting.cascade(torch.from_numpy(image[None]), torch.from_numpy(probabilities[None, None]))[0, 0]
    rim = (alpha > 0) & (alpha < 255)
    assert np.abs(whole.numpy() - tiled)[rim].mean() < 6
    monkeypatch.setattr(module, "_MOST_TILES", 0)
    assert np.abs(tiled - alpha)[rim].mean() < np.abs(matting(image, probabilities).astype(int) - alpha)[rim].mean()


@pytest.mark.parametrize(("level", "expected"), [(0.35, 0), (0.45, 0), (0.55, 255), (0.7, 255)])
def test_an_unsure_object_is_wholly_in_or_out(matting, level, expected):
    shape = (240, 320)
    sure, unsure = disc(shape, (120, 80), 50), disc(shape, (120, 230), 50)
    image = np.where((sure + unsure)[..., None], (200, 60, 60), (90, 130, 200)).astype(np.uint8)
    wavering = level + 0.1 * np.sin(np.arange(320) / 5, dtype=np.float32)
    matte = matting(image, cv2.GaussianBlur(sure + unsure * wavering, (0, 0), 1))
    assert (matte[disc(shape, (120, 230), 45) > 0] == expected).all() and matte[120, 80] == 255


def test_a_part_with_the_backgrounds_colour_stays(matting):
    shape = (300, 400)
    ball = disc(shape, (150, 200), 100)
    pith = disc(shape, (150, 200), 93) - disc(shape, (150, 200), 85)
    image = np.where((ball - pith)[..., None], (240, 200, 30), (245, 245, 245)).astype(np.uint8)
    assert matting(image, cv2.GaussianBlur(ball, (0, 0), 1))[pith > 0].min() > 240


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (33, 17)])
@pytest.mark.parametrize(("level", "expected"), [(0.3, 0), (0.9, 255)])
def test_pictures_of_any_shape_without_an_outline(matting, shape, level, expected):
    matte = matting(np.full((*shape, 3), 99, np.uint8), np.full(shape, level))
    np.testing.assert_array_equal(matte, np.full(shape, expected, np.uint8), strict=True)


@pytest.mark.parametrize("shape", [(4000, 6000), (900, 900), (3, 400_000), (20_000, 20_000)])
def test_resolutions_rise_to_the_photos_own_in_steps_that_the_network_knows(shape):
    sizes = resolutions(*shape)
    widths = np.array(sizes)[:, 1]
    assert sizes[-1] == shape and np.prod(sizes[0]) < 650_000 and (widths[1:] / widths[:-1] <= 3.01).all()


@pytest.mark.parametrize(
    ("probabilities", "message"),
    [
        (np.zeros((8, 9)), "needs a uint8 photo"),
        (np.full((8, 8), 255), "sigmoid"),
        (np.full((8, 8), np.nan), "sigmoid"),
    ],
)
def test_wrong_probabilities_are_refused(matting, probabilities, message):
    with pytest.raises(InputError, match=message):
        matting(np.zeros((8, 8, 3), np.uint8), probabilities)


def test_loading_refuses_other_weights_and_leaves_the_random_numbers_alone():
    state = torch.get_rng_state()
    with pytest.raises(InputError, match="no matte network"):
        _ = Matting(weights="mmseg-ext://salient-rgb").cascade
    assert torch.equal(state, torch.get_rng_state())
