from unittest import mock

import numpy as np
import pytest
import torch
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample

from mmseg_ext.apis import EdgeInferencer, EdgeResult
from mmseg_ext.apis.inferencers import Inferencer
from mmseg_ext.errors import InputError
from mmseg_ext.io.photos import to_photo
from mmseg_ext.ops.stroke_options import default_width
from tests.support import scene
from tests.tiny_models import tiny_model


def three_lines(**fields):
    """Lines at x = 20.5, 50.5 and 80.5. Each finer map shows one more, and the final map is the medium one."""
    lines = np.float32([np.tile(np.exp(-(((np.arange(100) - x) / 2) ** 2)), (60, 1)) for x in (20, 50, 80)])
    sides = 0.9 * lines.cumsum(0)
    return EdgeResult(sides[1], sides, **fields)


def test_strokes_appear_as_the_granularity_rises():
    result = three_lines()
    assert [len(result.strokes(level)) for level in (0, 0.25, 0.4, None, 1)] == [1, 1, 2, 2, 3]
    assert len(result.strokes(0.25, threshold=0.3)) == 2 and result.to_svg(1).count("<path") == 3
    drawn = np.asarray(result.to_image(0.4, lines=True, width=3, invert=True))
    assert np.flatnonzero(drawn[30] < 250).tolist() == [19, 20, 21, 49, 50, 51] and drawn[30, [20, 50]].max() == 0


def test_each_map_has_its_own_threshold():
    result = three_lines(thresholds=(0.1, 0.3, 0.95, 0.95))
    assert [len(result.strokes(level)) for level in (0, 0.25, 0.5, 1, None)] == [1, 2, 2, 0, 0]


@pytest.mark.parametrize(
    ("shape", "scale", "width"), [((321, 481), 1, 2), ((4000, 6000), 0.2, 9.8), ((4000, 6000), 1, 2.5)]
)
def test_the_default_width_suits_the_size(shape, scale, width):
    assert default_width(shape, scale) == width


@pytest.mark.parametrize(
    "options",
    [
        dict(thin=True),
        dict(width=0),
        dict(width=1e6),
        dict(width=np.nan),
        dict(threshold=40),
        dict(lines=False, width=3),
    ],
)
def test_options_that_mean_nothing_are_refused(options):
    with pytest.raises(InputError):
        three_lines().to_image(**{"lines": True, **options})


def test_nothing_is_drawn_where_a_picture_is_erased():
    picture = np.dstack([scene(0)[0], np.tile(np.uint8(255) * (np.arange(64) >= 32), (48, 1))])
    result = EdgeInferencer(*tiny_model("edges"))(picture)
    assert not result.sides[..., :32].any()
    assert np.concatenate(result.strokes(threshold=0.2))[:, 0].min() >= 32
    for options in ({}, dict(thin=True), dict(lines=True, width=9, threshold=0.2)):
        drawn = np.asarray(result.to_image(**options))
        assert drawn[:, 32:].any() and not drawn[:, :32].any()


def test_an_outline_just_outside_a_transparent_picture_is_drawn_whole_inside():
    radii = np.hypot(*(np.mgrid[:80, :80] - 39.5))
    maps = torch.tensor(0.9 * np.exp(-(((radii - 31) / 1.5) ** 2))).float().repeat(4, 1, 1)
    sample = SegDataSample(seg_logits=PixelData(data=maps[3:]), pred_sides=PixelData(data=maps[:3]))
    infer = EdgeInferencer(*tiny_model("edges"))
    with mock.patch.object(infer.model, "test_step", return_value=[sample]):
        (stroke,) = infer(np.dstack([np.zeros((80, 80), np.uint8), np.uint8(255) * (radii < 30)])).strokes()
    assert (stroke[0] == stroke[-1]).all() and np.abs(np.hypot(*(stroke - 40).T) - 29).max() < 1


def test_small_maps_are_drawn_at_the_pictures_size():
    result = three_lines(scale=0.25, size=(240, 400))
    assert sorted(stroke[:, 0].mean() for stroke in result.strokes(1)) == pytest.approx([82, 202, 322], abs=0.1)
    assert result.sides.shape == (3, 240, 400) and 'viewBox="0 0 400 240"' in result.to_svg()
    np.testing.assert_allclose([result.probabilities, result.at(1)], result.sides[1:], atol=1e-6)
    np.testing.assert_allclose(result.to_image(0), 255 * result.sides[0], atol=1.5)
    for style in ("thin", "lines"):
        drawn = np.asarray(result.to_image(0, **{style: True}))
        assert drawn.shape == (240, 400) and abs(drawn[120].argmax() - 82) <= 2


def test_a_large_photo_gives_the_models_maps_without_floats_of_its_size():
    infer = EdgeInferencer(*tiny_model("edges"), resolution=80)
    photo = to_photo(scene(0, (256, 400))[0])
    assert infer.prepare(photo).packed["inputs"].shape == (3, 64, 100)
    result, whole = infer(photo), infer.predict(Inferencer.prepare(infer, photo))
    assert result.side_maps.shape == (3, 64, 100) and result.scale == whole.scale == 0.25
    assert np.abs(result.probabilities - whole.probabilities).mean() < whole.probabilities.std() / 20
