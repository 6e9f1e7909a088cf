import numpy as np
import pytest
from mmseg.datasets.transforms import RandomCrop, RandomFlip, Resize
from PIL import Image

from mmseg_ext.datasets.transforms.depth import AddDepthChannel
from mmseg_ext.datasets.transforms.loading import LoadImage
from mmseg_ext.datasets.transforms.masks import LoadMask, Squash
from mmseg_ext.errors import InputError
from tests.depth_helpers import write_set


@pytest.fixture
def sample(tmp_path):
    write_set(tmp_path, depth="depth", stems="a")
    paths = dict(img_path="images/a.jpg", seg_map_path="masks/a.png", depth_path="depth/a_Depth.png")
    return LoadMask()(LoadImage()({key: str(tmp_path / name) for key, name in paths.items()}))


def test_a_squashed_mask_is_soft_and_keeps_its_area(sample):
    mask = Squash(64)(sample)["gt_seg_map"]
    assert (mask.shape, mask.dtype, mask.min(), mask.max()) == ((64, 64), np.float32, 0, 1)
    assert ((mask > 0.1) & (mask < 0.9)).any()
    assert mask.mean() == pytest.approx(150 / 1200, abs=0.002)


def test_class_numbers_are_not_blended(sample):
    with pytest.raises(InputError, match="class numbers"):
        Squash(64)({**sample, "gt_seg_map": np.ones((30, 40), np.uint8)})


def test_no_mask_and_no_source_change_nothing():
    assert AddDepthChannel(None)(LoadMask()({"img_path": "a.jpg"})) == {"img_path": "a.jpg"}


@pytest.mark.parametrize("direction", ["horizontal", "vertical"])
def test_the_channel_stays_aligned_with_the_mask_through_flips_and_crops(sample, direction):
    colours = Squash(64)(sample)["img"]
    sample = AddDepthChannel("sensor", "raw")(sample)
    assert sample["depth_channel"] == "sensor/raw"
    np.testing.assert_array_equal(sample["img"][..., :3], colours, strict=True)
    sample = RandomCrop((48, 48))(RandomFlip(prob=1.0, direction=direction)(sample))
    np.testing.assert_allclose(sample["img"][..., 3] / 255, sample["gt_seg_map"], atol=0.01)


def test_depth_may_be_an_array_of_another_resolution_after_a_stock_resize(sample):
    del sample["depth_path"]
    sample["depth"] = np.kron(sample["gt_seg_map"] + 1, np.ones((2, 2)))
    sample = AddDepthChannel("sensor", "raw")(Resize(scale=(83, 83), keep_ratio=True)(sample))
    assert np.abs(sample["img"][..., 3] / 255 - sample["gt_seg_map"]).mean() < 0.02


@pytest.mark.parametrize("move", [RandomFlip(prob=0.5), RandomCrop((20, 20))])
def test_depth_is_not_added_to_a_moved_image(sample, move):
    with pytest.raises(InputError, match="move it before"):
        AddDepthChannel("sensor")(Squash(32)(move(sample)))


def test_missing_or_turned_depth_is_refused(sample):
    Image.new("L", (30, 40)).save(sample["depth_path"])
    with pytest.raises(InputError, match="30 x 40, but its image is 40 x 30"):
        AddDepthChannel("sensor")(sample)
    with pytest.raises(InputError, match=r"a\.jpg has no depth file"):
        AddDepthChannel("sensor")({**sample, "depth_path": None})


@pytest.mark.parametrize("settings", [dict(source="lidar"), dict(kind="sobel")])
def test_unknown_settings_are_refused(settings):
    with pytest.raises(InputError, match="choose one of"):
        AddDepthChannel(**settings)
