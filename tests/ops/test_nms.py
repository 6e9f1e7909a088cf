import numpy as np
import pytest

from mmseg_ext.io.labels import read_edge_map
from mmseg_ext.ops.nms import suppress_non_maxima


def test_a_blurred_ring_keeps_only_its_crest():
    rows, columns = np.mgrid[:80, :80]
    off_crest = np.abs(np.hypot(rows - 39.7, columns - 40.2) - 25)
    ridges = suppress_non_maxima(np.exp(-(off_crest**2) / 8))
    assert ridges.dtype == np.float32
    assert (ridges[off_crest < 0.3] > 0.9).all()
    assert not ridges[(off_crest > 1) & (off_crest < 2)].any()


def test_the_border_fades():
    assert suppress_non_maxima(np.ones((20, 30)))[10, :7] == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1, 1])


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2), (3, 500), (37, 53)])
def test_any_size_gives_a_finite_map_of_that_size(shape):
    ridges = suppress_non_maxima(np.random.default_rng(0).random(shape))
    assert ridges.shape == shape
    assert ((ridges >= 0) & (ridges <= 1)).all()


def test_a_real_map_agrees_with_pyedgeeval(shared):
    oracle = pytest.importorskip("pyEdgeEval.preprocess")
    edges = read_edge_map(shared / "reference/edge-scores/pidinet/100007.png")
    difference = np.abs(suppress_non_maxima(edges) - oracle.fast_nms(edges.astype(float)))
    # It guards the orientation's division in another way than the toolbox, which moves a few pixels.
    assert np.mean(difference > 0.5 / 255) < 0.002
