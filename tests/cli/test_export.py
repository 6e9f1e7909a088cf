from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from mmseg_ext.apis import EdgeInferencer, MaskInferencer, export
from mmseg_ext.apis.export.onnx_file import shrink_weights
from mmseg_ext.ops.structure_maps import structure_map
from tests.support import scene
from tests.tiny_models import command, names, tiny_model

onnxruntime = pytest.importorskip("onnxruntime", reason="needs the 'export' extra")


def run_onnx(path, images):
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return session.run(["probabilities"], {"images": np.stack(images)})[0]


@pytest.mark.slow
def test_an_edge_model_gives_the_inferencers_maps_at_any_size(tmp_path):
    assert command("export", *tiny_model("edges").options, "-o", tmp_path / "a.onnx") == 0
    find_edges = EdgeInferencer(*tiny_model("edges"))
    for size in ((45, 70), (280, 280), (900, 500)):
        images = [scene(seed, size)[0] for seed in range(2)]
        expected = [[*result.sides, result.probabilities] for result in find_edges(images)]
        np.testing.assert_allclose(run_onnx(tmp_path / "a.onnx", images), expected, atol=1e-3)
    assert names(tmp_path) == ["a.onnx"] and b"mmseg_ext/models" not in (tmp_path / "a.onnx").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hub", "semantic"])
def test_two_backbones_export_with_the_resizing_inside(kind, tmp_path):
    assert command("export", *tiny_model(kind).options, "-o", tmp_path / "a.onnx") == 0
    image = scene(0, (150, 90))[0]
    expected = MaskInferencer(*tiny_model(kind))(image).probabilities
    # The inferencer rounds the resized picture to bytes.
    assert np.abs(run_onnx(tmp_path / "a.onnx", [image])[0, 0] - expected).mean() < min(0.005, expected.std() / 2)


@pytest.mark.parametrize(("storage", "share", "tolerance"), [("float16", 2, 1e-3), ("int8", 4, 2e-2)])
def test_smaller_storage_keeps_small_rows_beside_large_ones(storage, share, tolerance):
    from onnxscript import ir

    layer = torch.nn.Linear(256, 256, bias=False).eval().requires_grad_(False)
    layer.weight *= torch.logspace(-1, 2, 256)[:, None]
    rows = torch.randn(50, 256)
    model = torch.onnx.export(layer, (rows,), dynamo=True, verbose=False, optimize=False).model
    shrink_weights(model, storage)
    content = ir.to_proto(model).SerializeToString()
    (outputs,) = onnxruntime.InferenceSession(content).run(None, {"input": rows.numpy()})
    assert len(content) < 1.1 * layer.weight.nbytes / share
    assert ((torch.from_numpy(outputs) - layer(rows)).norm(dim=0) < tolerance * layer(rows).norm(dim=0)).all()


@pytest.mark.slow
def test_bed_sam2_takes_the_structure_map_as_its_fourth_channel(tmp_path):
    assert command("export", *tiny_model("depth").options, "-o", tmp_path / "a.onnx", "--size", 64, 64) == 0
    image, depth = scene(0, (64, 64))
    expected = MaskInferencer(*tiny_model("depth"))(image, depth).probabilities
    maps = run_onnx(tmp_path / "a.onnx", [np.dstack([image, structure_map(depth, "cumulative")])])
    np.testing.assert_allclose(maps[0, 0], expected, atol=1e-3)
    if int(cv2.__version__.split(".")[0]) >= 5:
        network = cv2.dnn.readNetFromONNX(str(tmp_path / "a.onnx"))
        network.setInput(np.dstack([image, structure_map(depth, "cumulative")])[None])
        np.testing.assert_allclose(network.forward(), maps, atol=1e-3)


def test_a_file_that_differs_from_torch_is_not_kept(tmp_path, monkeypatch, capsys):
    from onnx import parser, save

    grey = """<ir_version: 9, opset_import: ["" : 18]>
    grey (uint8[N, H, W, 3] images) => (float probabilities) { probabilities = Constant <value_float = 0.5> () }"""
    program = SimpleNamespace(model=None, save=lambda path, **_: save(parser.parse_model(grey), path))
    monkeypatch.setattr(export, "trace", lambda *_: program)
    assert command("export", *tiny_model("mask").options, "-o", tmp_path / "a.onnx") == 1
    assert names(tmp_path) == [] and "differs from torch" in capsys.readouterr().err


def test_what_cannot_be_exported_is_named(tmp_path, monkeypatch, capsys):
    assert command("export", *tiny_model("sam").options, "-o", tmp_path / "a.onnx") == 1
    assert command("export", "--model", "edges", "-o", tmp_path / "weights.pth") == 1
    assert command("export", "--model", "salient-rgb", "--matte") == 1
    monkeypatch.setattr("mmseg_ext.apis.extras.find_spec", lambda name: None)
    assert command("export", "--model", "edges") == 1
    errors = capsys.readouterr().err
    assert all(
        text in errors
        for text in ("cannot be exported", "give that size", "must end in .onnx", "pip install onnx onnxscript")
    )
