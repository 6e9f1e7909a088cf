import numpy as np
import pytest
from PIL import Image

from mmseg_ext.ops.resampling import resize_bilinear


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 90), (37, 53, 3), (300, 20), (32, 48, 3)])
def test_equals_pillow_on_flipped_and_read_only_arrays(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)[::-1, ::-1]
    pixels.flags.writeable = False
    expected = np.asarray(Image.fromarray(pixels).resize((48, 32), Image.Resampling.BILINEAR))
    np.testing.assert_allclose(resize_bilinear(pixels, (32, 48)).astype(int), expected, atol=1)
