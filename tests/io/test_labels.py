import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from mmseg_ext.errors import InputError
from mmseg_ext.io.labels import read_edge_labels, read_edge_map, read_mask

DISC = np.hypot(*np.mgrid[-20:20, -25:25]) < 12
LINES = np.eye(40, 50, dtype=bool) | np.eye(40, 50, 20, dtype=bool)


def in_palette(shape, colours):
    picture = Image.fromarray(shape.astype(np.uint8))
    picture.putpalette(colours)
    return picture


def coloured(shape, background, foreground):
    return Image.fromarray(np.array([background, foreground], np.uint8)[shape.astype(int)])


def with_clear_corner(shape):
    picture = coloured(shape, (0, 0, 0, 255), (255,) * 4)
    picture.putpixel((49, 0), (0, 0, 0, 0))
    return picture


FORMS = {
    "255.png": lambda shape: coloured(shape, 0, 255),
    "1.png": lambda shape: coloured(shape, 0, 1),
    "128.png": lambda shape: coloured(shape, 0, 128),
    "bit.png": Image.fromarray,
    "rgb.bmp": lambda shape: coloured(shape, (0,) * 3, (255,) * 3),
    "rgb1.png": lambda shape: coloured(shape, (0,) * 3, (1,) * 3),
    "blue.png": lambda shape: coloured(shape, (0,) * 3, (0, 0, 255)),
    "voc.png": lambda shape: in_palette(shape, [0, 0, 0, 128, 0, 0]),
    "white_first.png": lambda shape: in_palette(~shape, [255, 255, 255, 0, 0, 0]),
    "opaque.png": lambda shape: coloured(shape, (0, 0, 0, 255), (255,) * 4),
    "layer.png": lambda shape: coloured(shape, (0,) * 4, (0, 0, 0, 255)),
    "margin.png": with_clear_corner,
    "65535.png": lambda shape: Image.fromarray(shape * np.uint16(65535)),
    "16bit1.png": lambda shape: Image.fromarray(shape * np.uint16(1)),
    "16bit255.png": lambda shape: Image.fromarray(shape * np.uint16(255)),
    "float.tif": lambda shape: Image.fromarray(shape * np.float32(1)),
}


def saved(path, picture, **options):
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(path, **options)
    return path


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_label(tmp_path, name):
    mask = read_mask(saved(tmp_path / name, FORMS[name](DISC)))
    np.testing.assert_array_equal(mask, DISC * np.uint8(255), strict=True)
    edges = read_edge_labels(saved(tmp_path / name, FORMS[name](LINES)))
    np.testing.assert_array_equal(edges, LINES[None] * np.uint8(255), strict=True)


@pytest.mark.parametrize("white", [1, 255])
def test_jpeg_mask_is_nearly_the_same(tmp_path, white):
    mask = read_mask(saved(tmp_path / "a.jpg", coloured(DISC, 0, white), quality=95))
    assert np.mean((mask > 128) == DISC) > 0.97


def test_jpeg_ringing_is_not_a_soft_edge_label(tmp_path):
    edges = read_edge_labels(saved(tmp_path / "a.jpg", coloured(LINES, 0, 255)))
    np.testing.assert_array_equal(edges[0], LINES * 255)


@pytest.mark.parametrize("value", [0, 255])
def test_empty_and_full_masks(tmp_path, value):
    assert (read_mask(saved(tmp_path / "a.png", np.full((4, 5), value, np.uint8))) == value).all()


def test_numbered_objects_are_all_foreground(tmp_path):
    assert read_mask(saved(tmp_path / "a.png", np.uint8([[0, 1, 2, 3]]))).tolist() == [[0, 255, 255, 255]]


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (np.uint8([[0, 1, 1, 255]]), "0, 1 and 255"),
        (coloured(DISC, (68, 1, 84), (253, 231, 36)), "no black background"),
    ],
)
def test_ambiguous_masks_are_refused(tmp_path, picture, cause):
    with pytest.raises(InputError, match=cause):
        read_mask(saved(tmp_path / "a.png", picture))


def test_soft_edge_labels_keep_their_values(tmp_path):
    soft = (LINES * np.arange(50) * 5).astype(np.uint8)
    np.testing.assert_array_equal(read_edge_labels(saved(tmp_path / "a.png", soft))[0], soft)


@pytest.mark.parametrize("white", [1, 255])
def test_dark_on_white_labels(tmp_path, white):
    np.testing.assert_array_equal(
        read_edge_labels(saved(tmp_path / "a.png", coloured(LINES, white, 0)))[0], LINES * 255
    )


@pytest.mark.parametrize("layout", ["cells", "structs"])
@pytest.mark.parametrize("count", [1, 3])
def test_berkeley_mat(tmp_path, layout, count):
    planes = [np.roll(LINES, shift, 1).astype(np.uint8) for shift in range(count)]
    annotators = np.empty(count, object if layout == "cells" else [("Boundaries", object)])
    for index, plane in enumerate(planes):
        annotators[index] = {"Boundaries": plane} if layout == "cells" else (plane,)
    savemat(tmp_path / "a.mat", {"groundTruth": annotators})
    np.testing.assert_array_equal(read_edge_labels(tmp_path / "a.mat"), np.stack(planes) * 255)


def test_annotators_of_two_sizes_are_refused(tmp_path):
    with pytest.raises(InputError, match="differ in size"):
        read_edge_labels([saved(tmp_path / "a.png", LINES), saved(tmp_path / "b.png", LINES.T)])


def test_every_form_gives_the_same_edge_map(tmp_path):
    levels = (LINES * np.arange(50) * 5).astype(np.uint8)
    savemat(tmp_path / "a.mat", {"result": levels / 255, "scale": 2})
    savemat(tmp_path / "bytes.mat", {"image_data": levels})
    saved(tmp_path / "a.png", levels)
    saved(tmp_path / "dark_on_white.png", 255 - levels)
    saved(tmp_path / "rgb.png", np.dstack([levels] * 3))
    saved(tmp_path / "16.png", levels * np.uint16(257))
    saved(tmp_path / "layer.png", np.dstack([np.zeros((40, 50, 3), np.uint8), levels]))
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(read_edge_map(path), levels / 255, atol=1e-6, err_msg=path.name)
    np.testing.assert_array_equal(read_edge_map(saved(tmp_path / "01.png", LINES.astype(np.uint8))), LINES)


def test_a_grey_map_from_an_untrained_model_is_not_inverted(tmp_path):
    levels = np.uint8(150 + 50 * LINES)
    np.testing.assert_allclose(read_edge_map(saved(tmp_path / "a.png", levels)), levels / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"a": LINES - 0.5}, "probabilities"),
        ({"a": LINES * np.nan}, "probabilities"),
        ({"a": LINES * np.pi}, "probabilities"),
        ({"a": LINES, "b": LINES}, "one H x W matrix"),
    ],
)
def test_unusable_mat_maps_are_refused(tmp_path, variables, cause):
    savemat(tmp_path / "a.mat", variables)
    with pytest.raises(InputError, match=cause):
        read_edge_map(tmp_path / "a.mat")


def test_colour_mapped_edge_map_is_refused(tmp_path):
    with pytest.raises(InputError, match="in colour"):
        read_edge_map(saved(tmp_path / "a.png", coloured(LINES, (68, 1, 84), (253, 231, 36))))


@pytest.mark.parametrize("length", [0, 60, 140, 200])
def test_truncated_mat_is_named(tmp_path, length):
    path = tmp_path / "cut.mat"
    savemat(path, {"a": np.random.default_rng(0).random((9, 9))}, do_compression=True)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match=r"cut\.mat"):
        read_edge_labels(path)


def test_published_maps_read_alike_in_both_polarities(shared, tmp_path):
    for path in sorted((shared / "reference/edge-scores/pidinet").glob("*.png"))[::10]:
        levels = np.asarray(Image.open(path).convert("L"))
        for form in (path, saved(tmp_path / "inverted.bmp", 255 - levels)):
            np.testing.assert_array_equal(read_edge_map(form), levels / np.float32(255))
