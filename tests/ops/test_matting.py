import cv2
import numpy as np
import pytest

from mmseg_ext.ops.matting import cut_out

RED, GREEN = np.array([200, 30, 30]), np.array([20, 240, 20])


def disc(side, radius, blur):
    mask = cv2.circle(np.zeros((side, side), np.uint8), (side // 2, side // 2), radius, 255, -1)
    return cv2.GaussianBlur(mask, (0, 0), blur)


def red_on_green(alpha):
    share = alpha[..., None] / 255
    return np.rint(share * RED + (1 - share) * GREEN).astype(np.uint8)


@pytest.mark.parametrize("scale", [1, 3])
@pytest.mark.parametrize(("true_blur", "growth"), [(2, 0), (0.5, 0), (0.5, 1)], ids=["exact", "soft", "too large"])
def test_the_rim_loses_the_backgrounds_colour(scale, true_blur, growth):
    image = red_on_green(disc(400 * scale, 100 * scale, true_blur * scale))
    mask = disc(400 * scale, (100 + growth) * scale, 2 * scale)
    rgba = cut_out(image, mask)
    np.testing.assert_array_equal(rgba[..., 3], mask)

    def fringe(colours):
        return (np.abs(colours - RED) * (mask[..., None] / 255)).max()

    assert fringe(image) > 50 and fringe(rgba[..., :3]) < 8


def test_opaque_pixels_are_untouched_and_clear_ones_hold_nothing():
    image, mask = np.random.default_rng(0).integers(1, 256, (90, 90, 3), np.uint8), disc(90, 25, 2)
    rgba = cut_out(image, mask)
    np.testing.assert_array_equal(rgba[mask == 255, :3], image[mask == 255])
    assert not rgba[mask == 0].any()


@pytest.mark.parametrize("level", [1, 128, 254])
def test_a_wide_unsure_area_keeps_its_colours(level):
    image = red_on_green(disc(90, 25, 1))
    np.testing.assert_array_equal(cut_out(image, np.full((90, 90), level, np.uint8))[..., :3], image)


def test_the_images_own_transparency_is_kept():
    image, own = red_on_green(disc(90, 10, 3)), disc(90, 25, 2)
    rgba = cut_out(image, np.full((90, 90), 255, np.uint8), own)
    np.testing.assert_array_equal(rgba[own > 0], np.dstack([image, own])[own > 0])
    assert not rgba[own == 0].any()


def test_a_faint_strand_far_from_the_body_gets_the_objects_colour():
    alpha = disc(400, 60, 1)
    alpha[200, 260:330] = 80
    assert np.abs(cut_out(red_on_green(alpha), alpha)[200, 265:330, :3] - RED).max() < 15
