import numpy as np
import pytest

from mmseg_ext.apis import EdgeInferencer, MaskInferencer, export
from mmseg_ext.ops.structure_maps import structure_map
from tests.support import scene
from tests.tiny_models import command, names, tiny_model

onnxruntime = pytest.importorskip("onnxruntime", reason="needs the 'export' extra")


def run_onnx(path, images):
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return session.run(["probabilities"], {"images": np.stack(images)})[0]


def test_an_edge_model_gives_the_inferencers_maps_for_a_batch(tmp_path):
    assert command("export", *tiny_model("edges").options, "-o", tmp_path / "a.onnx", "--size", 45, 70) == 0
    images = [scene(seed, (45, 70))[0] for seed in range(5)]
    expected = [[*result.sides, result.probabilities] for result in EdgeInferencer(*tiny_model("edges"))(images)]
    np.testing.assert_allclose(run_onnx(tmp_path / "a.onnx", images), expected, atol=1e-3)
    assert names(tmp_path) == ["a.onnx"] and b"mmseg_ext/models" not in (tmp_path / "a.onnx").read_bytes()


def test_bed_sam2_takes_the_structure_map_as_its_fourth_channel(tmp_path):
    assert command("export", *tiny_model("depth").options, "-o", tmp_path / "a.onnx") == 0
    image, depth = scene(0, (64, 64))
    expected = MaskInferencer(*tiny_model("depth"))(image, depth).probabilities
    maps = run_onnx(tmp_path / "a.onnx", [np.dstack([image, structure_map(depth, "cumulative")])])
    np.testing.assert_allclose(maps[0, 0], expected, atol=1e-3)


def test_a_file_that_differs_from_torch_is_not_kept(tmp_path, monkeypatch, capsys):
    from onnx import parser, save

    grey = """<ir_version: 9, opset_import: ["" : 18]>
    grey (uint8[N, 64, 64, 3] images) => (float probabilities) { probabilities = Constant <value_float = 0.5> () }"""
    monkeypatch.setattr(export, "_write", lambda _, images, path: save(parser.parse_model(grey), path))
    assert command("export", *tiny_model("mask").options, "-o", tmp_path / "a.onnx") == 1
    assert names(tmp_path) == [] and "differs from torch" in capsys.readouterr().err


def test_what_cannot_be_exported_is_named(tmp_path, monkeypatch, capsys):
    assert command("export", *tiny_model("sam").options, "-o", tmp_path / "a.onnx") == 1
    assert command("export", "--model", "edges", "-o", tmp_path / "weights.pth") == 1
    monkeypatch.setattr("mmseg_ext.apis.extras.find_spec", lambda name: None)
    assert command("export", "--model", "edges") == 1
    errors = capsys.readouterr().err
    assert all(text in errors for text in ("cannot be exported", "must end in .onnx", "pip install onnx onnxscript"))
