import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter
from skimage.morphology import thin

from mmseg_ext.ops.thinning import thin_levels


@settings(deadline=None, derandomize=True, max_examples=40)
@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 30), st.integers(1, 6), st.sampled_from([1, 64, 70]))
def test_every_level_equals_scikit_images_thinning(seed, height, width, blur, count):
    random = np.random.default_rng(seed)
    image = uniform_filter(random.integers(0, 256, (height, width), np.uint8), blur)
    levels = random.integers(0, 256, count)
    points, shown = thin_levels(image, levels)
    for level, own in zip(levels, shown, strict=True):
        np.testing.assert_array_equal(points[own], np.argwhere(thin(image >= level)))


def test_a_bar_becomes_its_middle_line_and_nothing_stays_nothing():
    image = np.zeros((9, 20), np.uint8)
    image[2:7, 3:17] = 200
    points, shown = thin_levels(image, np.array([200, 201]))
    assert points.tolist() == [[4, column] for column in range(5, 15)]
    assert shown.sum(axis=1).tolist() == [10, 0]
