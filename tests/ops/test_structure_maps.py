import numpy as np
import pytest
from scipy import ndimage

from mmseg_ext.io.depth import read_depth
from mmseg_ext.io.images import read_grey
from mmseg_ext.ops.structure_maps import KINDS, structure_map


def box_on_a_slope():
    rows, columns = np.mgrid[:120, :160]
    depth = (1000 + 2 * columns + rows).astype(np.float32)
    depth[10:40, 10:60] -= 500
    return depth


def gap(first, second):
    return np.abs(first.astype(float) - second)


@pytest.mark.parametrize("name", ["0140.png", "RGBD_data_1.bmp", "histrory10301.png"])
def test_released_variant_matches_the_authors_maps(shared, name):
    depth = read_depth(shared / "data/RGBD-sample/depth" / name)
    expected = read_grey((shared / "reference/structure-maps" / name).with_suffix(".png"))
    assert gap(structure_map(depth, "released"), expected).max() <= 1


def test_kinds_follow_the_papers_equations():
    depth = ndimage.gaussian_filter(np.random.default_rng(0).random((40, 50)), 2).astype(np.float32)
    unit = (depth - depth.min()) / np.ptp(depth)
    edges, inverted, centred = (
        np.hypot(ndimage.sobel(plane, 0, mode="mirror"), ndimage.sobel(plane, 1, mode="mirror"))
        for plane in (unit, 1 - unit, np.abs(unit - 0.5) * 2)
    )
    expected = dict(
        raw=unit, edges=edges, inverted_edges=inverted, centred_edges=centred, cumulative=edges + inverted + centred
    )
    for kind, values in expected.items():
        assert gap(structure_map(depth, kind), 255 * values / values.max()).max() < 0.51, kind


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (37, 53), (400, 300)])
def test_flat_depth_gives_zeros(kind, shape):
    holed = np.full(shape, 1234.5, np.float32)
    holed[::2, ::3] = np.nan
    for depth in (holed, np.full(shape, np.nan, np.float32), np.full(shape, 201, np.uint8)):
        np.testing.assert_array_equal(structure_map(depth, kind), np.zeros(shape, np.uint8), strict=True)


@pytest.mark.parametrize("kind", KINDS)
def test_holes_give_no_edges(kind):
    depth = box_on_a_slope()
    holed = depth.copy()
    holed[70:100, 60:110] = holed[60:80, :8] = holed[55::7, 3::9] = np.nan
    assert gap(structure_map(holed, kind), structure_map(depth, kind)).max() <= 10


def test_an_edge_survives_the_sensors_shadow_beside_it():
    depth = box_on_a_slope()
    depth[10:40, 60:63] = np.nan
    assert structure_map(depth)[15:35, 59:64].max(axis=1).min() > 80
