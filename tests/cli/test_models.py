"""`mmseg-ext models` and `mmseg-ext publish`."""

import torch

from mmseg_ext.io.checkpoints import read_checkpoint
from mmseg_ext.shipped import ZOO
from tests.tiny_models import command, tiny_model


def test_the_list_has_every_model_with_its_scores(monkeypatch, capsys):
    monkeypatch.setitem(ZOO, "edges", ZOO["edges"]._replace(scores={"Made-up ODS": 0.1234}))
    assert command("models") == 0
    table = capsys.readouterr().out
    assert all(f"| {name} " in table for name in ZOO) and "Made-up ODS 0.123 " in table


def test_download_fetches_the_named_backbones(monkeypatch):
    fetched = []
    monkeypatch.setattr("mmseg_ext.io.weights._download", fetched.append)
    assert command("models", "--download", "edges-large", "sauge/sauge_vitb_bsds.py") == 0
    assert fetched == ["facebook/sam2.1-hiera-large", "facebook/sam-vit-base"]
    monkeypatch.setattr("mmseg_ext.io.weights.find_model_folder", fetched.append)
    assert command("models", "--download") == 0
    assert fetched[2:] == [backbone for model in ZOO.values() for backbone in model.backbones]
    assert command("models", "--download", "edge") == 1


def test_publish_keeps_the_weights_and_never_its_source(tmp_path):
    source, out = tiny_model("mask").checkpoint, tmp_path / "shared.safetensors"
    assert command("publish", source, out) == 0
    original, published = (read_checkpoint(path)["state_dict"] for path in (source, out))
    torch.testing.assert_close(published, dict(original), check_dtype=False, rtol=1e-3, atol=1e-4)
    assert command("publish", out, out) == command("publish", source, tmp_path / "shared.pth") == 1
