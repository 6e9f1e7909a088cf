import cv2
import numpy as np
import pytest
from PIL import Image

from mmseg_ext.errors import InputError
from mmseg_ext.io.depth import read_depth
from mmseg_ext.ops.structure_maps import KINDS, structure_map

BYTES = np.tile(np.linspace(0, 200, 40).astype(np.uint8), (30, 1))
BYTES[5:15, 5:15] = 255
FORMS = {
    "rgb.bmp": lambda path: Image.fromarray(BYTES).convert("RGB").save(path),
    "rgba.png": lambda path: Image.fromarray(BYTES).convert("RGBA").save(path),
    "palette.png": lambda path: Image.fromarray(BYTES).convert("P").save(path),
    "16.png": lambda path: Image.fromarray(BYTES.astype(np.uint16) * 20 + 400).save(path),
    "rgb16.png": lambda path: cv2.imwrite(str(path), np.dstack([BYTES.astype(np.uint16) * 3 + 400] * 3)),
    "float.tiff": lambda path: Image.fromarray(BYTES.astype(np.float32) / 50 + 1).save(path),
    "metres.npy": lambda path: np.save(path, BYTES / 50 + 1),
    "last.npy": lambda path: np.save(path, (BYTES[..., None] + 1.0).astype(">u2")),
    "first.npy": lambda path: np.save(path, BYTES[None].astype(np.float16) + 1),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_maps(tmp_path, name):
    FORMS[name](tmp_path / name)
    for kind in KINDS:
        expected = structure_map(BYTES, kind).astype(int)
        np.testing.assert_allclose(structure_map(read_depth(tmp_path / name), kind), expected, atol=1)


def test_zero_is_a_hole_except_among_bytes(tmp_path):
    for dtype, expected in ((np.uint8, [0, 7]), (np.uint16, [np.nan, 7])):
        Image.fromarray(np.array([[0, 7]], dtype)).save(tmp_path / "depth.png")
        np.testing.assert_array_equal(read_depth(tmp_path / "depth.png"), [expected])
    np.save(tmp_path / "depth.npy", [[0, np.inf, np.nan, 2.5]])
    np.testing.assert_array_equal(read_depth(tmp_path / "depth.npy"), [[np.nan, np.nan, np.nan, 2.5]])


@pytest.mark.parametrize("mode", ["RGB", "P"])
@pytest.mark.parametrize("colours", [cv2.COLORMAP_JET, cv2.COLORMAP_INFERNO, cv2.COLORMAP_BONE])
def test_a_colour_mapped_picture_is_refused(tmp_path, mode, colours):
    Image.fromarray(cv2.applyColorMap(BYTES, colours)).convert(mode).save(tmp_path / "depth.png")
    with pytest.raises(InputError, match=r"depth\.png is in colour"):
        read_depth(tmp_path / "depth.png")


@pytest.mark.parametrize("values", [np.ones(5), np.ones((0, 3)), np.array([[{}]]), np.array([["a"]]), None])
def test_an_array_that_is_not_depth_is_refused(tmp_path, values):
    path = tmp_path / "depth.npy"
    np.save(path, BYTES if values is None else values)
    if values is None:
        path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=r"depth\.npy"):
        read_depth(path)
