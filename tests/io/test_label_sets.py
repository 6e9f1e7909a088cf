import logging

import cv2
import numpy as np
import pytest
from PIL import Image

from mmseg_ext.errors import InputError
from mmseg_ext.io import mask_survey
from mmseg_ext.io.label_pictures import read_label
from mmseg_ext.io.label_sets import LabelOptions, match_labels
from mmseg_ext.io.predictions import EdgeMaps, MaskMaps

BOX = np.zeros((100, 100), np.uint8)
BOX[30:70, 30:70] = 1
BORDER = cv2.dilate(BOX, np.ones((5, 5))) - BOX
LEFT = BOX * (np.arange(100) < 50)
RIGHT = BOX - LEFT
LINES = np.eye(100, dtype=np.uint8) | np.eye(100, k=30, dtype=np.uint8)


def indexed(indices, colours):
    picture = Image.fromarray(indices)
    picture.putpalette(colours)
    return picture


def painted(indices, *colours):
    return np.uint8(colours)[indices]


def with_clear_pixel(pixels):
    pixels[0, 0] = 0
    return pixels


def save(folder, pictures):
    folder.mkdir(parents=True, exist_ok=True)
    for name, picture in pictures.items():
        (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(folder / name)
    return [folder / name for name in pictures]


@pytest.fixture
def read(tmp_path):
    def read(pictures, task="masks", folder="set", size=(100, 100), **options):
        labels = save(tmp_path / folder, pictures)
        predictions = save(tmp_path / "maps", {f"{label.stem}.png": np.zeros(size, np.uint8) for label in labels})
        pairs = match_labels(predictions, tmp_path / folder, task, LabelOptions(**options))
        return [label.mask() if task == "masks" else label.edges()[0] for _, label in pairs]

    return read


INSTANCES = BOX * (np.arange(100, dtype=np.uint8)[:, None] - 29)
MASKS = {
    "instances.png": INSTANCES,
    "1600 instances.png": (BOX * np.cumsum(BOX).reshape(100, 100)).astype(np.uint16),
    "grey classes.png": LEFT * 38 + RIGHT * 75,
    "level.jpg": BOX * 100,
    "white.jpg": BOX * 255,
    "red.jpg": painted(BOX, (0, 0, 0), (255, 0, 0)),
    "grey and cyan.png": indexed(BOX, [120, 120, 120, 6, 230, 230]),
    "grey and white.png": indexed(BOX, [120, 120, 120, 255, 255, 255]),
    "padded palette.png": indexed(BOX, [120, 120, 120, 6, 230, 230] + [0] * 762),
    "white and red.gif": indexed(BOX, [255, 255, 255, 255, 0, 0]),
    "clear pixel.png": with_clear_pixel(painted(BOX, (0, 0, 0, 255), (128, 0, 0, 255))),
    "dark colours.png": painted(LEFT + 2 * RIGHT, (0, 0, 0), (0, 0, 40), (255, 0, 0)),
    "faint layer.png": painted(BOX, (9, 9, 9, 0), (255, 0, 0, 90)),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_form_gives_the_labelled_object(read, name):
    (mask,) = read({name: MASKS[name]})
    np.testing.assert_array_equal(mask.values, BOX * 255, strict=True)
    assert mask.void is None


@pytest.mark.parametrize(
    "picture",
    [
        BOX * 15 + BORDER * 255,
        INSTANCES + BORDER * 255,
        BOX * np.uint16(15) + BORDER * np.uint16(65535),
        indexed(BOX + BORDER * 255, [0, 0, 0] + [128, 0, 0] * 254 + [224, 224, 192]),
        painted(BOX + 2 * BORDER, (0, 0, 0), (128, 0, 0), (224, 224, 192)),
    ],
)
def test_a_void_border_is_ignored(read, picture):
    (mask,) = read({"a.png": picture})
    np.testing.assert_array_equal(mask.values, BOX * 255)
    np.testing.assert_array_equal(mask.void, BORDER)


def test_the_set_tells_what_a_single_file_cannot(read):
    _, only_void = read({"a.png": BOX + BORDER * 255, "b.png": LEFT * 255})
    assert not only_void.values.any() and only_void.void.sum() == 800
    palette = [120, 120, 120, 255, 255, 255]
    _, empty = read({"a.png": indexed(BOX, palette), "b.png": indexed(0 * BOX, palette)})
    assert not empty.values.any()
    assert [mask.values.sum() for mask in read({"a.png": BOX, "b.png": BOX * 255})] == [1600 * 255] * 2


def test_blended_rims_stay_soft_and_old_jpeg_noise_is_no_object(read, tmp_path):
    soft = cv2.GaussianBlur(BOX * 255, (0, 0), 2)
    np.testing.assert_array_equal(read({"a.png": soft})[0].values, soft)
    (jpeg,) = save(tmp_path, {"old.jpg": BOX * 100})
    np.testing.assert_array_equal(read({"a.png": Image.open(jpeg)})[0].values, BOX * 255)


@pytest.mark.parametrize(
    ("options", "values", "void"),
    [
        (dict(label_values="soft"), LEFT * 128 + RIGHT * 255, 0),
        (dict(label_values="classes"), BOX * 255, 0),
        (dict(label_values="classes-void"), LEFT * 255, 800),
        (dict(classes=255), RIGHT * 255, 0),
        (dict(classes=["128"], label_values="classes"), LEFT * 255, 0),
    ],
)
def test_an_ambiguous_set_is_refused_until_an_option_settles_it(read, options, values, void):
    pictures = {"a.png": LEFT * 128 + RIGHT * 255}
    with pytest.raises(InputError, match=r"0, 128 and 255.*--label-values"):
        read(pictures)
    (mask,) = read(pictures, **options)
    np.testing.assert_array_equal(mask.values, values)
    assert np.count_nonzero(mask.void) == void


@pytest.mark.parametrize(
    ("pictures", "options", "cause"),
    [
        ({"a.png": BOX + 1}, {}, "no background of 0.*--classes"),
        ({"a.jpg": LEFT * 38 + RIGHT * 75}, {}, "lossy"),
        ({"a.jpg": BOX * 15 + BORDER * 255}, {}, "lossy"),
        ({"a.png": BOX}, dict(classes=[2]), "No mask .* holds 2"),
        ({"a.png": BOX}, dict(classes="crack"), "do not name crack"),
        ({"a.png": BOX}, dict(label_values="dark"), "unknown for masks"),
    ],
)
def test_refusals_name_the_cause(read, pictures, options, cause):
    with pytest.raises(InputError, match=cause):
        read(pictures, **options)


def test_black_objects_on_white_are_not_taken_for_everything_else(read):
    pictures = {f"{stem}.png": 255 - BOX * 255 for stem in "abc"}
    with pytest.raises(InputError, match="object may be black"):
        read(pictures)
    np.testing.assert_array_equal(read(pictures, classes=0)[0].values, BOX * 255)


def test_classes_by_colour(read):
    picture = painted(LEFT + 2 * RIGHT, (68, 1, 84), (255, 0, 0), (0, 255, 0))
    np.testing.assert_array_equal(read({"a.png": picture}, classes="#00ff00")[0].values, RIGHT * 255)


def test_a_file_outside_the_survey_cannot_be_misread(read, monkeypatch):
    monkeypatch.setattr(mask_survey, "survey_labels", lambda files, *_: (False, [read_label(files[0])]))
    with pytest.raises(InputError, match=r"b\.png has values up to 2"):
        read({"a.png": cv2.GaussianBlur(BOX * 255, (0, 0), 2), "b.png": LEFT + 2 * RIGHT})
    assert read({"a.png": BOX, "b.png": BOX + BORDER * 255})[1].void.sum() == BORDER.sum()


def test_named_benchmarks_keep_their_levels_and_may_differ_in_size(read, caplog):
    graded = {"a.png": BOX * 85, "b.png": LEFT * 170 + RIGHT * 255}
    with caplog.at_level(logging.INFO, "mmseg_ext"):
        masks = read(graded, folder="PASCAL-S/datasets/masks/pascal", size=(98, 101))
    for mask, picture in zip(masks, graded.values(), strict=True):
        np.testing.assert_array_equal(mask.values, picture)
    assert "2 pair(s) of unequal size" in caplog.text
    with pytest.raises(InputError, match="do not line up"):
        read({"a.png": BOX}, size=(98, 101))


@pytest.mark.parametrize(("paper", "ink"), [(254, 0), (247, 30), (1, 255), (0, 3)])
def test_paper_is_no_edge(read, paper, ink):
    lines, blank = read({"a.png": painted(LINES, paper, ink), "b.png": painted(0 * LINES, paper)}, "edges")
    np.testing.assert_array_equal(lines, LINES * 255)
    assert not blank.any()


def test_one_annotators_mark_stays_faint_in_a_soft_set(read):
    labels = {"a.png": LINES * np.arange(100, 200, dtype=np.uint8), "b.png": LINES * 51}
    np.testing.assert_array_equal(read(labels, "edges"), list(labels.values()))


def test_a_set_of_both_polarities_is_refused(read):
    with pytest.raises(InputError, match=r"c\.png would be mostly edges"):
        read({"a.png": LINES * 255, "b.png": LINES * 255, "c.png": 255 - LINES * 255}, "edges")


def test_filled_masks_give_one_line_around_and_between_their_objects(read):
    (edges,) = read({"a.png": LEFT + 2 * RIGHT}, "edges")
    expected = BOX - cv2.erode(BOX, None)
    expected[30:70, 50] = 1
    np.testing.assert_array_equal(edges, expected * 255)


def test_alpha_is_the_predicted_mask(tmp_path):
    photo = np.random.default_rng(0).integers(0, 255, (100, 100, 3), np.uint8)
    alphas = [cv2.blur(BOX * 255, (5, 5)), np.full_like(BOX, 255), 0 * BOX]
    files = save(tmp_path, {f"{k}.png": np.dstack([photo, alpha]) for k, alpha in enumerate(alphas)})
    np.testing.assert_array_equal(list(map(MaskMaps.of(files).read, files)), alphas)


def test_the_folder_tells_a_faint_prediction_from_one_of_0_and_1(tmp_path):
    faint, strong = save(tmp_path, {"a.png": BOX, "b.png": with_clear_pixel(painted(BOX, (0, 255), (99, 255)))})
    assert [MaskMaps.of([faint, strong]).read(file).max() for file in (faint, strong)] == [1, 99]
    assert MaskMaps.of([faint]).read(faint, (50, 60)).shape == (50, 60)
    assert MaskMaps.of([faint]).read(faint).max() == 255


def test_colour_mapped_predictions_are_refused(tmp_path):
    jet = cv2.applyColorMap(cv2.blur(BOX * 255, (5, 5)), cv2.COLORMAP_JET)
    for file in save(tmp_path, {"a.png": jet, "b.png": Image.fromarray(jet).quantize()}):
        with pytest.raises(InputError, match="in colour"):
            MaskMaps.of([file]).read(file)


@pytest.mark.parametrize(("paper", "haze"), [(1, 0), (0.97, 0), (1, 0.4)])
def test_dark_edge_maps_read_as_their_bright_twins(tmp_path, paper, haze):
    edges = np.maximum(cv2.blur(np.float32(LINES), (2, 2)), haze * np.linspace(0, 1, 100) ** 0.5)
    bright, dark = save(tmp_path, {"a.png": np.uint8(edges * 255), "b.png": np.uint8((1 - edges) * paper * 255)})
    for file in (bright, dark):
        np.testing.assert_allclose(EdgeMaps.of([file]).read(file), edges, atol=0.01)
    with pytest.raises(InputError, match="unlike the rest"):
        EdgeMaps.of([bright]).read(dark)


def test_maps_with_no_lines_need_their_polarity(tmp_path):
    (file,) = save(tmp_path, {"a.png": np.random.default_rng(0).integers(0, 255, (100, 100), np.uint8)})
    with pytest.raises(InputError, match="--polarity"):
        EdgeMaps.of([file])
    np.testing.assert_allclose(EdgeMaps.of([file], "dark").read(file), 1 - np.array(Image.open(file)) / 255, atol=1e-6)
