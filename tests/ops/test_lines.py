import cv2
import numpy as np
import pytest

from mmseg_ext.ops import ridges
from mmseg_ext.ops.lines import draw_strokes, thin_lines


def ring(side=160, radius=50, width=2.0):
    distance = np.hypot(*(np.mgrid[:side, :side] + 0.5 - side / 2))
    return (0.8 * np.exp(-(((distance - radius) / width) ** 2))).astype(np.float32)


@pytest.mark.parametrize("enlarged", [1, 2.5, 8])
def test_a_ring_becomes_one_closed_line_in_its_place(enlarged):
    drawn = thin_lines(cv2.resize(ring(), None, fx=enlarged, fy=enlarged), 1 / enlarged)
    radii = np.hypot(*(np.argwhere(drawn) + 0.5 - len(drawn) / 2).T) / enlarged
    assert np.abs(radii - 50).max() < 1 and drawn[drawn > 0].min() > 150
    assert len(radii) < 2 * np.pi * 50 * enlarged * 1.1
    # The label 0, the inside and the outside.
    assert cv2.connectedComponents(np.uint8(drawn == 0), connectivity=4)[0] == 3


def test_bands_leave_no_trace(monkeypatch):
    whole = thin_lines(ring())
    monkeypatch.setattr(ridges, "_BAND_PIXELS", 40 * 160)
    np.testing.assert_array_equal(thin_lines(ring()), whole)


@pytest.mark.parametrize("scale", [1, 0.3])
def test_an_empty_map_has_no_lines(scale):
    assert not thin_lines(np.full((50, 70), 0.004, np.float32), scale).any()


@pytest.mark.parametrize("width", [2, 3.5, 12])
def test_a_stroke_has_its_width_and_place_with_a_white_core_and_a_soft_rim(width):
    drawn = draw_strokes([np.float32([(-5, 20.3), (70, 24.05)])], (50, 60), width)
    np.testing.assert_allclose(drawn.sum(0) / 255, width, atol=0.03)
    np.testing.assert_allclose((np.arange(50) + 0.5) @ drawn / drawn.sum(0), 20.575 + np.arange(60) / 20, atol=0.06)
    assert drawn.max(0).min() == 255 and len(np.unique(drawn)) > 10


def test_width_1_is_one_pixel_and_has_no_grey():
    drawn = draw_strokes([np.linspace((0.5, 3.5), (59.5, 30.5), 200, dtype=np.float32)], (50, 60), 1)
    assert np.unique(drawn).tolist() == [0, 255] and np.count_nonzero(drawn, axis=0).tolist() == [1] * 60


def test_a_glow_along_the_frame_is_no_line():
    assert not thin_lines(np.tile(np.exp(-np.arange(70, dtype=np.float32) / 2), (50, 1))).any()
