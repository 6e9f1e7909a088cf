import threading

import numpy as np
import pytest
import torch
from PIL import Image

from mmseg_ext.apis import EdgeInferencer, EdgeResult, MaskInferencer, MaskResult, zoo
from mmseg_ext.apis.overlap import run_overlapped
from mmseg_ext.errors import InputError
from mmseg_ext.io.photos import Photo
from tests.support import scene
from tests.tiny_models import photo, pixels, tiny_model


@pytest.fixture(scope="module")
def find_edges():
    return EdgeInferencer(*tiny_model("edges"))


@pytest.fixture(scope="module")
def find_mask():
    return MaskInferencer(*tiny_model("mask"))


@pytest.mark.parametrize(("name", "kind"), [("find_edges", EdgeResult), ("find_mask", MaskResult)])
def test_every_form_of_a_picture_gives_one_result(name, kind, request, tmp_path):
    infer, path = request.getfixturevalue(name), photo(tmp_path / "a.png")
    rgb, exif = pixels(path), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(rgb)).save(turned := tmp_path / "turned.png", exif=exif)
    result = infer(path)
    assert isinstance(result, kind) and result.probabilities.shape == (48, 64)
    assert result.probabilities.dtype == np.float32
    with Image.open(turned) as opened:
        forms = [str(path), turned, opened, Image.fromarray(rgb), rgb, rgb / 255, np.dstack([rgb, rgb[..., 0] | 255])]
        results = infer(forms)
    assert [np.array_equal(one.probabilities, result.probabilities) for one in results] == [True] * len(forms)
    assert not np.allclose(infer(rgb[..., ::-1]).probabilities, result.probabilities, atol=0.01)
    assert infer([]) == []


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (200, 3)])
def test_any_size_works(find_edges, find_mask, shape):
    image = np.full(shape, 90, np.uint8)
    assert find_edges(image).to_image(0.3, thin=True).size == find_mask(image).cutout().size == shape[::-1]


def test_granularity_runs_from_the_coarse_to_the_fine_map(find_edges):
    result = find_edges(scene(0)[0])
    np.testing.assert_array_equal([result.at(level) for level in (0, 0.5, 1)], result.sides)
    np.testing.assert_array_equal(result.to_image(1, invert=True), 255 - np.rint(result.sides[2] * 255))


@pytest.mark.parametrize("width", [1.5, 20])
def test_thin_lines_are_one_pixel_wide_even_on_a_wide_ridge(width):
    ridge = np.tile(0.8 * np.exp(-(((np.arange(200) - 90) / width) ** 2)), (120, 1)).astype(np.float32)
    lines = np.asarray(EdgeResult(ridge, np.stack([ridge] * 3)).to_image(thin=True))[20:-20]
    assert np.nonzero(lines)[1].tolist() == [90] * 80 and lines[:, 90].min() > 150


@pytest.mark.parametrize(("peak", "byte"), [(0.02, 5), (0.004, 0)])
def test_an_empty_scene_stays_dark(peak, byte):
    faint = np.linspace(0, peak, 1200, dtype=np.float32).reshape(30, 40)
    mask = MaskResult(faint, Photo(scene(0, (30, 40))[0]))
    for image in (EdgeResult(faint, np.stack([faint] * 3)).to_image(), mask.to_image()):
        assert image.getextrema() == (0, byte)


def test_resolution_and_tiles_set_what_the_backbone_sees():
    def sizes_seen(**options):
        infer, sizes = EdgeInferencer(*tiny_model("edges"), **options), []
        infer.model.fused().neck.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[1].shape[2:]))
        result = infer(scene(0, (40, 640))[0])
        assert result.sides.shape == (3, 40, 640) and result.scale == sizes[0][0] / 40
        return sizes

    assert sizes_seen(resolution=80) == [(20, 320)]
    assert sizes_seen(tiles=True) == [(40, 480)] * 2


def test_precision_is_the_configs_unless_given(find_mask):
    assert find_mask.model.test_cfg.precision == "full"
    reduced = MaskInferencer(*tiny_model("mask"), precision="reduced")
    assert reduced.model.test_cfg.precision == "reduced" and reduced.fingerprint != find_mask.fingerprint


def test_depth_may_be_an_array_or_a_file(tmp_path):
    infer, (image, depth) = MaskInferencer(*tiny_model("depth")), scene(0)
    np.save(tmp_path / "depth.npy", depth)
    same, other = infer([image, image], [tmp_path / "depth.npy", scene(5)[1]])
    np.testing.assert_array_equal(infer(image, depth).probabilities, same.probabilities)
    assert not np.array_equal(same.probabilities, other.probabilities)
    with pytest.raises(InputError, match="no depth file"):
        infer(image)
    with pytest.raises(InputError, match="a list of 2 depth maps"):
        infer([image, image], [depth])


def test_mistakes_are_named(find_edges, tmp_path):
    config, checkpoint = tiny_model("edges")
    torch.save([1], other := tmp_path / "other.pth")
    for message, mistake in {
        "neither a config file nor a shipped model": lambda: EdgeInferencer("edge"),
        "needs its trained weights": lambda: EdgeInferencer(config),
        "a model for `mmseg-ext edges`": lambda: MaskInferencer(config, checkpoint),
        "another model or size": lambda: EdgeInferencer(config, tiny_model("mask").checkpoint),
        "holds no named weights": lambda: EdgeInferencer(config, other),
        "no device cuda:99": lambda: EdgeInferencer(config, checkpoint, "cuda:99"),
        "'full' or 'reduced'": lambda: EdgeInferencer(config, checkpoint, precision="half"),
        "not both": lambda: EdgeInferencer(resolution=64, tiles=True),
        "32 or more": lambda: EdgeInferencer(resolution=0),
        "Tensor is not a picture": lambda: find_edges(torch.zeros(3, 8, 8)),
        "Cannot open missing.jpg": lambda: find_edges([scene(0)[0], "missing.jpg"]),
        "takes no depth maps": lambda: find_edges(*scene(0)),
    }.items():
        with pytest.raises(InputError, match=message):
            mistake()


def test_a_shipped_model_is_the_default(find_mask, monkeypatch, tmp_path):
    from mmseg_ext.io import checkpoints

    config, checkpoint = tiny_model("mask")
    checkpoints.publish_checkpoint(checkpoint, tmp_path / "salient.safetensors")
    monkeypatch.setattr(checkpoints, "SHIPPED_WEIGHTS", tmp_path)
    monkeypatch.setitem(zoo.ZOO, "salient", zoo.ZOO["salient"]._replace(config=str(config)))
    image = scene(0)[0]
    np.testing.assert_allclose(MaskInferencer()(image).probabilities, find_mask(image).probabilities, atol=0.02)


def test_the_zoo_names_each_models_task_and_finds_packaged_configs(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, model in zoo.ZOO.items():
        config = zoo.read_config(name)
        parts = config.model.backbone.get("backbones", [config.model.backbone])
        assert zoo.task_of(config) == model.task
        assert tuple(part.weights for part in parts if "weights" in part) == model.backbones
    assert zoo.read_config("configs/sauge/sauge_vitb_bsds.py").model.backbone.type == "PromptedSAM"


def test_reading_and_writing_go_on_during_a_computation():
    meeting, drawn, written = threading.Barrier(3, timeout=30), [], []

    def meet(value, when):
        if value == when:
            meeting.wait()
        return value

    def items():
        for value in range(6):
            assert len(drawn) - len(written) <= 2
            drawn.append(value)
            yield meet(value, 2)

    run_overlapped(items(), lambda value: meet(value, 1), lambda value: written.append(meet(value, 0)))
    assert written == list(range(6))
