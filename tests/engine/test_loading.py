import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch
from mmengine.runner import load_checkpoint

from mmseg_ext.engine import restricted_loading  # noqa: F401
from mmseg_ext.errors import InputError
from tests.support import SAUGE, last_checkpoint, run_tool, tiny_config


class Touch:
    """Unpickling this creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture(autouse=True)
def private_downloads(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextmanager
def served(path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if path.exists() else 404)
            self.end_headers()
            self.wfile.write(path.read_bytes() if path.exists() else b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{path.name}"
        finally:
            server.shutdown()


def test_a_pickled_callable_is_never_run(tmp_path):
    from mmseg.apis import init_model

    config, marker = tiny_config(SAUGE, tmp_path), tmp_path / "ran"
    torch.save({"state_dict": {}, "meta": Touch(marker)}, path := tmp_path / "other.pth")
    with served(path) as url:
        for source in (str(path), url):
            with pytest.raises(SystemExit, match="more than tensors"):
                run_tool("test", config, source)
            with pytest.raises(SystemExit, match="more than tensors"):
                run_tool("train", config, "--resume", "--cfg-options", f"load_from={source}")
            with pytest.raises(InputError, match="more than tensors"):
                init_model(config, source, "cpu")
    assert not marker.exists()
    torch.load(path, weights_only=False)
    assert marker.exists()


def test_a_failed_or_short_download_is_not_kept(tmp_path):
    saved, loaded = torch.nn.Linear(9, 9), torch.nn.Linear(9, 9)
    with served(path := tmp_path / "layer.pth") as url:
        with pytest.raises(InputError, match=r"Cannot download .*404"):
            load_checkpoint(loaded, url)
        torch.save(saved.state_dict(), path)
        whole = path.read_bytes()
        path.write_bytes(whole[:-100])
        with pytest.raises(InputError, match=f"{url} is truncated"):
            load_checkpoint(loaded, url)
        path.write_bytes(whole)
        load_checkpoint(loaded, url)
    assert loaded.weight.equal(saved.weight)


def test_stock_checkpoints_resume_but_their_config_text_is_not_run(tmp_path):
    stock = {"default_hooks.checkpoint.type": "CheckpointHook"}
    run_tool("train", config := tiny_config(SAUGE, tmp_path, **stock))
    checkpoint = torch.load(last_checkpoint(config), weights_only=False)
    checkpoint["meta"]["config"] = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    torch.save(checkpoint, last_checkpoint(config))

    resumed = run_tool("train", tiny_config(SAUGE, tmp_path, steps=3, **stock), "--resume")
    losses = resumed.message_hub.get_scalar("train/loss").data[0].tolist()
    assert losses[:-1] == checkpoint["message_hub"]["log_scalars"]["train/loss"].data[0].tolist()
    assert not (tmp_path / "ran").exists()
