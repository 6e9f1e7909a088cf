import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from mmseg_ext.cli.main import main
from mmseg_ext.datasets import monocular
from mmseg_ext.datasets.masks import MaskDataset
from mmseg_ext.datasets.monocular import MonocularDepth
from mmseg_ext.datasets.transforms.depth import AddDepthChannel
from mmseg_ext.datasets.transforms.loading import LoadImage
from mmseg_ext.datasets.transforms.masks import Squash
from mmseg_ext.datasets.transforms.packing import PackInputs
from mmseg_ext.errors import InputError
from tests.depth_helpers import save_depth_model, write_set


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_depth_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def images(tmp_path):
    return sorted((write_set(tmp_path / "set", stems="abcd") / "images").iterdir())


def test_workers_read_what_building_the_dataset_estimated_and_never_estimate(model, images):
    step = AddDepthChannel(model=model)
    torch.manual_seed(0)
    state = torch.get_rng_state()
    dataset = MaskDataset(images[0].parents[1], pipeline=[LoadImage(), Squash(32), step])
    assert step.monocular._network is None
    assert torch.equal(torch.get_rng_state(), state)
    loader = torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=1)
    assert [sample["img"][..., 3].max() > 100 for sample in loader] == [True] * 4
    shutil.rmtree(step.monocular.folder)
    with pytest.raises(InputError, match="mmseg-ext depth"):
        list(loader)


def test_an_array_gets_the_channel_of_its_file(model, images):
    step, loaded = AddDepthChannel(model=model), LoadImage()({"img_path": str(images[0])})
    from_file, from_array = (step(Squash(32)({**loaded, "img_path": path})) for path in (images[0], None))
    assert from_array["depth_channel"] == "monocular/cumulative"
    assert PackInputs()(from_array)["data_samples"].depth_model == model
    np.testing.assert_array_equal(from_file["img"], from_array["img"])


@pytest.mark.parametrize(
    ("shape", "expected"), [((1, 1), (1, 1)), ((3, 3), (3, 3)), ((2, 5000), (1, 56)), ((300, 300), (56, 56))]
)
def test_depth_is_no_larger_than_the_image_or_the_models_output(model, shape, expected):
    depth = MonocularDepth(model).of_pixels(np.zeros((*shape, 3), np.uint8))
    assert depth.shape == expected


def test_the_model_runs_on_the_steps_device(model, monkeypatch):
    devices = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    depth = AddDepthChannel(model=model, device="cpu").monocular
    depth._network = _, network = depth._load()
    monkeypatch.setattr(network, "to", devices.append)
    depth.of_pixels(np.zeros((9, 9, 3), np.uint8))
    assert devices == ["cpu"]


def test_the_cache_follows_the_content_of_images_and_models(model, images, tmp_path):
    assert MonocularDepth(model).prepare(images) == 4
    copy = shutil.copytree(model, tmp_path / "copy")
    assert MonocularDepth(copy).prepare([shutil.copy(images[0], tmp_path / "renamed.jpg")]) == 0
    before = MonocularDepth(model).of_file(images[0])
    assert (MonocularDepth(save_depth_model(copy, seed=1)).of_file(images[0]) != before).any()
    shutil.copy(images[1], images[0])
    assert (MonocularDepth(model).of_file(images[0]) != before).any()


def test_ranks_start_apart_and_skip_each_others_work(model, images, monkeypatch):
    order, read = [], monocular.read_image

    def read_while_rank_0_works(path, white):
        order.append(path)
        if len(order) == 1:
            MonocularDepth(model).of_file(images[0])
        return read(path)

    monkeypatch.setattr(monocular, "get_dist_info", lambda: (1, 2))
    monkeypatch.setattr(monocular, "read_image", read_while_rank_0_works)
    assert MonocularDepth(model).prepare(images) == 3
    assert [path.stem for path in order] == list("cadb")


def test_the_command_resumes_after_an_interrupted_write(model, images, monkeypatch, capsys):
    def interrupt(path, _):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setenv("MMSEG_EXT_DATA", str(images[0].parents[2]))
    assert main(["depth", str(images[0]), "--model", model]) == 0
    with monkeypatch.context() as patch:
        patch.setattr(np, "save", interrupt)
        assert main(["depth", "set", "--model", model]) == 130
    assert main(["depth", "set", "--model", model]) == 0
    assert "4 images, 3 newly estimated" in capsys.readouterr().out
    assert main(["depth", str(images[0].parent), "--model", model]) == 0
    assert "4 images, 0 newly estimated" in capsys.readouterr().out
    assert main(["depth", "no-such-set", "--model", model]) == 1


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda file: file.write_bytes(file.read_bytes()[:999]),
        lambda file: save_file({"x": torch.ones(1)}, file),
    ],
)
def test_bad_weights_are_refused_in_one_line(model, images, tmp_path, damage):
    damage(shutil.copytree(model, tmp_path / "broken") / "model.safetensors")
    with pytest.raises(InputError, match="depth model") as refusal:
        MonocularDepth(tmp_path / "broken").prepare(images)
    assert "\n" not in str(refusal.value)
