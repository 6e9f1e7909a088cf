import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.draw import circle_perimeter
from skimage.morphology import thin

from mmseg_ext.io.labels import read_edge_labels
from mmseg_ext.ops.edge_warp import warp_edges

RING = np.zeros((121, 121), np.uint8)
RING[circle_perimeter(60, 60, 40)] = 255
VIEWS = [(angle, scale) for angle in (0, 14.4, 45, 100, 233) for scale in (0.3, 0.7, 1, 1.5, 2, 3.1)]


def warped(plane, angle, scale):
    matrix = cv2.getRotationMatrix2D((60, 60), angle, scale)
    matrix[:, 2] += 90.3
    return warp_edges(plane[None], matrix, (300, 300))[0]


def pieces(drawn):
    """How many lines there are, and into how many regions they cut the plane."""
    return ndimage.label(drawn, np.ones((3, 3)))[1], ndimage.label(~drawn)[1]


@pytest.mark.parametrize(("angle", "scale"), VIEWS)
def test_a_ring_stays_thin_closed_and_in_place(angle, scale):
    drawn = warped(RING, angle, scale) == 255
    assert pieces(drawn) == (1, 2)
    np.testing.assert_array_equal(thin(drawn), drawn)
    offsets = np.argwhere(drawn) - 150.3
    assert np.abs(np.hypot(*offsets.T) - 40 * scale).max() < 0.75 + 0.55 * scale


@pytest.mark.parametrize(("angle", "scale"), VIEWS)
def test_a_soft_line_keeps_its_values(angle, scale):
    soft = RING // 255 * np.where(np.arange(121) < 60, 51, 204).astype(np.uint8)
    result = warped(soft, angle, scale)
    assert set(np.unique(result)) == {0, 51, 204}
    assert pieces(result > 0) == (1, 2)


@pytest.mark.parametrize(("angle", "scale"), VIEWS)
def test_a_blurred_line_keeps_its_crest_and_its_width(angle, scale):
    soft = np.maximum(RING, cv2.dilate(RING, np.ones((5, 5))) // 5)
    result = warped(soft, angle, scale)
    assert set(np.unique(result)) == {0, 51, 255}
    assert pieces(result == 255)[0] == 1 and not ndimage.binary_fill_holes(result == 255)[0, 0]
    assert ndimage.binary_fill_holes(result == 255)[150, 150]
    assert np.count_nonzero(result) == pytest.approx(np.count_nonzero(soft) * scale**2, rel=0.1)


def test_no_edges_stay_none():
    assert not warped(RING * 0, 30, 1.2).any()


@pytest.mark.parametrize(("angle", "scale"), [(14.4, 1), (45, 0.5), (0, 1.5), (200, 2)])
def test_real_labels_stay_thin_and_connected(shared, angle, scale):
    planes = read_edge_labels(shared / "data/BSDS500/data/groundTruth/train/100075.mat")[:3]
    side = int(600 * scale)
    matrix = cv2.getRotationMatrix2D((240, 160), angle, scale)
    matrix[:, 2] += side / 2 - np.array([240, 160])
    for source, drawn in zip(planes > 0, warp_edges(planes, matrix, (side, side)) > 0, strict=True):
        assert np.count_nonzero(thin(drawn)) >= 0.99 * np.count_nonzero(drawn)
        assert 0 < pieces(drawn)[0] <= pieces(source)[0]
