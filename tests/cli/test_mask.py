"""The options of `mmseg-ext mask`."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mmseg_ext.apis import MaskInferencer
from tests.support import scene
from tests.tiny_models import mask, photo, pixels, tiny_model


@pytest.fixture(autouse=True)
def picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return photo(tmp_path / "a.png", dpi=(300, 300))


def test_the_command_draws_what_python_does():
    options = ["--point", "30,20", "--not", "9,5", "--largest", "--crop", "--margin", "5%", "--threshold", "0.4"]
    assert mask("a.png", "-o", "out", "--cutout", "--format", "webp", *options) == 0
    result = MaskInferencer(*tiny_model("mask")).choose("a.png", [(30, 20)], [(9, 5)], largest=True)
    expected = np.asarray(result.cutout(crop=True, margin="5%", threshold=0.4))
    assert np.array_equal(pixels("out/a.webp")[..., 3], expected[..., 3])


def test_a_changed_option_or_background_makes_the_output_stale(capsys):
    def outcome(*options):
        assert mask("a.png", "-o", "out", "--background", "ground.png", "--format", "jpg", *options) == 0
        return capsys.readouterr().out.split()[1]

    photo(Path("ground.png"), seed=1)
    assert [outcome(), outcome()] == ["written", "up"]
    photo(Path("ground.png"), seed=2)
    assert [outcome(), outcome("--largest"), outcome("--largest", "--threshold")] == ["written"] * 3
    with Image.open("out/a.jpg") as image:
        assert image.mode == "RGB" and image.info["dpi"] == (300, 300)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cutout --format jpg", "no transparency"),
        ("--threshold --format jpg", "binary"),
        ("--matte --background red", "alpha alone"),
        ("--margin 4", "crop too"),
        ("--threshold 128", "between 0 and 1"),
        ("--background missing.jpg", "not a colour"),
        ("--box 0,0,9,9 --box 1,1,8,8", "only one --box"),
        ("b.png --point 1,1", "one picture"),
        ("--point 64,1", "a.png: The point 64,1 lies outside"),
    ],
)
def test_what_makes_no_sense_is_refused_in_one_line(options, message, capsys):
    assert mask("a.png", *options.split(), "-o", "out") == 1
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1 and not list(Path().glob("out/*"))


@pytest.mark.parametrize(("options", "message"), [("--crop", "cannot be cropped"), ("--point 5,5", "do not follow")])
def test_frames_take_no_crop_and_no_point(options, message, capsys):
    first, second = (Image.fromarray(scene(seed)[0]) for seed in (0, 1))
    first.save("a.gif", save_all=True, append_images=[second])
    assert mask("a.gif", "-o", "out", "--cutout", *options.split()) == 1
    assert message in capsys.readouterr().err and not list(Path().glob("out/*"))
