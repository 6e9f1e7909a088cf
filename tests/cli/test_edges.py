"""The drawings of `mmseg-ext edges`."""

from xml.etree import ElementTree

import numpy as np
import pytest

from mmseg_ext.apis import EdgeInferencer
from tests.tiny_models import command, edges, names, photo, pixels, tiny_model


def test_drawings_are_those_of_python_and_do_not_replace_maps(tmp_path, capsys):
    source, out = photo(tmp_path / "a.png", dpi=(254, 254)), tmp_path / "out"
    result = EdgeInferencer(*tiny_model("edges"))(source)
    options = ("-o", out, "--granularity", 0.5, "--width", 3, "--threshold", 0.3)
    assert edges(source, *options, "--lines", "--invert") == edges(source, *options, "--format", "svg") == 0
    assert names(out) == ["a.png", "a.svg"] and (strokes := result.strokes(0.5, 0.3))
    expected = result.to_image(0.5, invert=True, lines=True, width=3, threshold=0.3)
    np.testing.assert_array_equal(pixels(out / "a.png"), expected)
    root = ElementTree.parse(out / "a.svg").getroot()
    assert root.get("width") == "6.40mm" and root[0].get("stroke-width") == "3" and len(root[0]) == len(strokes)

    assert edges(source, "-o", out) == 1 and "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--width 3", "add --lines"), ("--lines --width 0", "width"), ("--format svg --thin", "leave --thin out")],
)
def test_options_that_do_not_fit_stop_before_a_model_is_loaded(options, cause, tmp_path, capsys):
    assert command("edges", "a.jpg", "-o", tmp_path, "--config", "missing.py", *options.split()) == 1
    assert cause in capsys.readouterr().err
