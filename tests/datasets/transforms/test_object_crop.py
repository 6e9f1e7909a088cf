import numpy as np
import pytest

from mmseg_ext.datasets.transforms.object_crop import (
    PreferSmallObjects,
    RandomExposure,
    RandomObjectCrop,
    RandomQuarterTurn,
)


def sample(shape, spot=True):
    """The image shows its mask, so that any shift between them is seen."""
    mask = np.zeros(shape, np.float32)
    mask[-4:, 3:9] = spot
    return dict(img=np.dstack([np.uint8(255 * mask)] * 3), gt_seg_map=mask, seg_fields=["gt_seg_map"])


@pytest.mark.parametrize(("shape", "scale"), [((300, 200), 1), ((300, 200), 0.5), ((10, 20), 1)])
def test_crops_hold_the_object_and_stay_aligned(shape, scale):
    np.random.seed(0)
    for _ in range(20):
        view = RandomQuarterTurn()(RandomObjectCrop(32, scale, object_prob=1)(sample(shape)))
        assert view["img"].shape == (32, 32, 3) and view["gt_seg_map"].any()
        np.testing.assert_allclose(view["img"][..., 0] / 255, view["gt_seg_map"], atol=0.01)


def test_images_with_no_object_are_used_as_often_as_asked():
    np.random.seed(0)
    crop = RandomObjectCrop(32, empty_prob=0.25)
    assert 35 < sum(crop(sample((40, 40), spot=False)) is not None for _ in range(200)) < 65
    assert all(crop(sample((40, 40))) for _ in range(20))


def test_large_objects_are_passed_over_in_proportion_and_void_is_no_object():
    np.random.seed(0)
    prefer = PreferSmallObjects(share=0.1)
    assert 35 < sum(prefer(dict(gt_seg_map=np.float32([[1, 1, 0, 0, 0]]))) is not None for _ in range(200)) < 65
    assert all(prefer(dict(gt_seg_map=np.float32([[1, 255, *[0] * 9]]))) for _ in range(20))


def test_exposure_keeps_grey_grey_and_white_bright():
    np.random.seed(0)
    images = [RandomExposure()(sample((8, 10)))["img"] for _ in range(20)]
    assert all(np.ptp(image, axis=2).max() == 0 and image.max() >= 189 for image in images)
    assert len({image.max() for image in images}) > 3
