import re
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from mmseg_ext.ops.chains import trace
from mmseg_ext.ops.curves import svg_document
from mmseg_ext.ops.strokes import find_strokes

Y, X = np.mgrid[:100, :140].astype(np.float32) + 0.5


def ridge(distance, height=0.9):
    return np.float32(height * np.exp(-((distance / 1.6) ** 2)))


def segment(y, left, right, height=0.9):
    return ridge(np.hypot(Y - y, X - X.clip(left, right)), height)


def test_every_link_is_in_one_chain():
    lines = np.zeros((12, 20), np.uint8)
    lines[2, 1:10] = lines[2:8, 5] = lines[10, 1] = 1
    cv2.rectangle(lines, (12, 2), (16, 6), 1)
    chains = trace(lines)
    assert sorted(zip(chains.lengths, chains.free.sum(1), strict=True)) == [(5, 1), (5, 1), (6, 1), (17, 0)]
    assert np.argwhere(chains.draw() != lines).tolist() == [[10, 1]]


@pytest.mark.parametrize("enlarged", [1, 4])
def test_a_ring_is_one_closed_stroke_placed_between_pixels(enlarged):
    ring = cv2.resize(ridge(np.hypot(X - 70.2, Y - 49.6) - 30.3), None, fx=enlarged, fy=enlarged)
    (stroke,) = find_strokes(ring, 0.5, 1 / enlarged)
    assert (stroke[0] == stroke[-1]).all()
    assert np.abs(np.hypot(*(stroke / enlarged - (70.2, 49.6)).T) - 30.3).max() < 0.2


def test_a_stroke_is_wholly_there_or_absent_and_reaches_the_frame():
    wave = 0.12 * np.sin(X / 6)
    (stroke,) = find_strokes(ridge(Y - 30.5, 0.56 + wave) + ridge(Y - 70.5, 0.44 + wave), 0.5)
    assert np.abs(stroke[:, 1] - 30.5).max() < 0.1 and stroke[:, 0].min() < 1 and stroke[:, 0].max() > 139


@pytest.mark.parametrize(("gap", "count"), [(6, 1), (16, 2)])
def test_only_small_gaps_are_closed(gap, count):
    assert len(find_strokes(np.maximum(segment(50.5, 10, 60), segment(50.5, 60 + gap, 130)), 0.5)) == count


def test_three_strokes_meet_in_one_point_at_a_junction():
    strokes = find_strokes(np.maximum(ridge(Y - 30.5), ridge(np.hypot(X - 70.5, Y - Y.clip(30.5, 90)))), 0.5)
    (junction,) = set.intersection(*({tuple(stroke[0]), tuple(stroke[-1])} for stroke in strokes))
    assert len(strokes) == 3 and np.hypot(*np.subtract(junction, (70.5, 30.5))) < 0.5


def test_close_lines_stay_apart_and_specks_go():
    edges = np.maximum.reduce([segment(40.5, 10, 130), segment(44.5, 10, 130), segment(80.5, 50, 52)])
    assert [round(float(np.median(stroke[:, 1])) - 0.5) for stroke in find_strokes(edges, 0.5)] == [40, 44]


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (200, 3), (40, 40)])
def test_an_empty_map_of_any_size_has_no_strokes(shape):
    assert find_strokes(np.full(shape, 0.1, np.float32), 0.5) == []


def test_a_few_curves_follow_their_strokes():
    turns = np.linspace(0, 2 * np.pi, 200)
    circle = np.stack([70 + 30 * np.cos(turns), 50 + 30 * np.sin(turns)], 1)
    corner = np.concatenate([np.linspace((5, 5), (135, 5), 131), np.linspace((135, 6), (135, 95), 90)])
    root = ElementTree.fromstring(svg_document([circle, corner, corner[:2]], (100, 140), 2.5, 0.3, (254, 254)))
    assert [root.get(key) for key in ("width", "height", "viewBox")] == ["14.00mm", "10.00mm", "0 0 140 100"]
    assert root[0].get("stroke-width") == "2.5" and [path.get("d")[-1] == "Z" for path in root[0]] == [1, 0, 0]
    t = np.linspace(0, 1, 1000)[:, None]
    basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    for path, stroke in zip(root[0], [circle, corner, corner[:2]], strict=True):
        controls = np.float64(re.findall(r"[-\d.]+", path.get("d"))).reshape(-1, 2)
        curve = np.concatenate([basis @ controls[start : start + 4] for start in range(0, len(controls) - 1, 3)])
        assert len(controls) < 40
        assert KDTree(curve).query(stroke)[0].max() < 0.35 and KDTree(stroke).query(curve)[0].max() < 0.6
