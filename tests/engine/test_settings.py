"""A checkpoint says how to run it."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from mmengine.config import Config

from mmseg_ext.apis import EdgeInferencer, MaskInferencer
from mmseg_ext.errors import InputError
from mmseg_ext.io.checkpoints import publish_checkpoint, read_checkpoint
from mmseg_ext.io.saved_config import parse_saved_config
from tests.support import BED_SAM2, last_checkpoint, run_tool, scene, tiny_config
from tests.tiny_models import command

TUNED = {"model.backbone_scale": 1.0, "model.test_cfg": dict(mode="slide", crop_size=(32, 32), stride=(24, 24))}
EDGES = "sauge/sauge_hierat_bsds_cpu.py"
IMAGE = scene(0)[0]


@pytest.fixture(scope="module")
def tuned(generated_root, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MMSEG_EXT_DATA", str(generated_root))
        patch.setenv("MMSEG_EXT_CACHE", str(folder := tmp_path_factory.mktemp("tuned")))
        run_tool("train", config := tiny_config(EDGES, folder, **TUNED))
    return config, last_checkpoint(config)


def edited(checkpoint, target, edit):
    content = torch.load(checkpoint, weights_only=True)
    edit(content["meta"])
    torch.save(content, target)
    return target


def test_a_checkpoint_alone_runs_as_with_its_config(tuned, tmp_path):
    config, checkpoint = tuned
    expected = EdgeInferencer(config, checkpoint)(IMAGE).probabilities
    format_1 = edited(checkpoint, tmp_path / "old.pth", lambda meta: meta.pop("settings"))
    for file in (checkpoint, format_1):
        command("publish", file, published := tmp_path / f"{file.stem}.safetensors")
        for arguments in ((None, file), (file,), ("edges", file)):
            np.testing.assert_array_equal(EdgeInferencer(*arguments)(IMAGE).probabilities, expected)
        np.testing.assert_allclose(EdgeInferencer(weights=published)(IMAGE).probabilities, expected, atol=2e-3)


def test_another_config_is_refused_unless_it_asks(tuned, tmp_path):
    other = tiny_config(EDGES, tmp_path)
    with pytest.raises(InputError, match=r"backbone_scale is 1\.0, not 1\.6.*mode is 'slide', not 'whole'"):
        EdgeInferencer(other, tuned[1])
    asking = tiny_config(EDGES, tmp_path, override_checkpoint_settings=True)
    assert EdgeInferencer(asking, tuned[1]).model.backbone_scale == 1.6


def test_the_tools_refuse_another_input_size_unless_an_option_sets_it(tmp_path):
    run_tool("train", config := tiny_config(BED_SAM2, tmp_path))
    checkpoint, size = last_checkpoint(config), "test_dataloader.dataset.pipeline.1.size"
    assert "Sm" in run_tool("test", config, checkpoint, "--cfg-options", f"{size}=96").scores
    other = tiny_config(BED_SAM2, tmp_path, steps=3, **{size: 96})
    for words in (("test", other, checkpoint), ("train", other, "--resume")):
        with pytest.raises(SystemExit, match=r"Squash\.size is 64, not 96"):
            run_tool(*words)


def test_the_depth_models_name_is_checked(tmp_path):
    from mmseg_ext.engine.settings import differences, settings_of

    def config(name):
        return dict(model=dict(type="MaskSegmentor"), test_pipeline=[dict(type="AddDepthChannel", model=name)])

    assert differences(settings_of(config("a/small")), config("a/small")) == []
    assert differences(settings_of(config("a/small")), config("a/large")) == [
        ("AddDepthChannel.model", "a/small", "a/large")
    ]


@pytest.mark.parametrize(
    "edit",
    [
        lambda settings: settings["model"].update(type="planted.run"),
        lambda settings: settings["model"]["neck"].update(_scope_="planted"),
        lambda settings: settings["model"]["decode_head"]["loss_decode"].update(type="planted.run"),
        lambda settings: settings["test_pipeline"].insert(0, dict(type="planted.run")),
        lambda settings: settings["test_pipeline"].insert(0, dict(type="Compose", transforms="planted.run")),
    ],
)
def test_only_registered_names_are_built(edit, tuned, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("def run(**options): ...")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"planted.*no registered part"):
        EdgeInferencer(edited(tuned[1], tmp_path / "other.pth", lambda meta: edit(meta["settings"])))
    assert "planted" not in sys.modules


def test_files_that_settings_name_are_never_opened(tuned, tmp_path):
    def edit(meta):
        meta["settings"]["model"]["decode_head"]["loss_decode"] = dict(type="DiceLoss", class_weight="absent.pkl")
        meta["settings"]["custom_imports"] = dict(imports=["absent"])

    assert EdgeInferencer(edited(tuned[1], tmp_path / "other.pth", edit))(IMAGE).probabilities.shape == (48, 64)


def test_saved_config_text_is_parsed_and_not_run(tmp_path):
    text = Config(dict(model=dict(size=(1, -2.5), keys={"a.b": [None, dict(on=True)]}))).pretty_text
    entries = parse_saved_config(f"{text}\nother = open({str(tmp_path / 'ran')!r}, 'w')")
    assert entries == dict(model=dict(size=[1, -2.5], keys={"a.b": [None, dict(on=True)]}))
    assert not (tmp_path / "ran").exists()


def test_inferencers_can_be_built_in_threads(tuned):
    stdout = sys.stdout
    with ThreadPoolExecutor(3) as pool:
        maps = list(pool.map(lambda _: EdgeInferencer(*tuned)(IMAGE).probabilities, range(3)))
    assert sys.stdout is stdout and np.array_equal(maps[0], maps[2])
    with pytest.raises(InputError, match="a model for `mmseg-ext edges`"):
        MaskInferencer(tuned[1])


@pytest.mark.parametrize("wrap", [lambda state: state, lambda state: dict(model=state, epoch=3)])
def test_a_state_dict_loads_however_it_was_saved(wrap, tuned, tmp_path):
    from mmseg.apis import init_model

    state = read_checkpoint(tuned[1])["state_dict"]
    torch.save(wrap(state), path := tmp_path / "bare.pth")
    torch.testing.assert_close(init_model(tuned[0], str(path), "cpu").state_dict(), state)


@pytest.mark.parametrize("content", [{}, torch.zeros(3), dict(state_dict={}), dict(model="resnet")])
def test_a_file_without_weights_is_called_that(content, tmp_path):
    torch.save(content, path := tmp_path / "other.pth")
    with pytest.raises(InputError, match="holds no named weights"):
        publish_checkpoint(path, tmp_path / "out.safetensors")
    assert list(tmp_path.iterdir()) == [path]
