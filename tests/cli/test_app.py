"""`mmseg-ext app`, in a real browser."""

import shutil
from unittest import mock
from urllib.parse import urlsplit

import numpy as np
import pytest

from mmseg_ext.apis import EdgeInferencer, MaskInferencer
from mmseg_ext.models import EdgeDetector
from tests.tiny_models import command, photo, pixels, tiny_model

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs chromium or google-chrome on the PATH")


@pytest.fixture
def server(tmp_path, monkeypatch):
    gradio = pytest.importorskip("gradio", reason="needs the 'app' extra")
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    with mock.patch.object(gradio.Blocks, "block_thread", autospec=True) as wait:
        assert command("app", "--edges", *tiny_model("edges"), "--mask", *tiny_model("mask")) == 0
    yield (blocks := wait.call_args.args[0])
    blocks.close(verbose=False)


@pytest.fixture
def tab():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    with playwright.sync_playwright() as driver:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = driver.chromium.launch(executable_path=BROWSER, args=[only_loopback, "--no-proxy-server"])
        yield browser.new_page(viewport=dict(width=1300, height=800))
        browser.close()


def download(tab, label):
    with tab.expect_download() as event:
        tab.get_by_text(label).click()
    return event.value.suggested_filename, pixels(event.value.path())


def test_a_photo_gives_downloads_and_the_slider_runs_no_model(server, tab, tmp_path):
    from playwright.sync_api import expect

    source = photo(tmp_path / "my cat.jpg")
    expected, cutout = (
        EdgeInferencer(*tiny_model("edges"))(source),
        MaskInferencer(*tiny_model("mask"))(source).cutout(),
    )
    assert server.server_name == "127.0.0.1" and not server.analytics_enabled and not server.share
    hosts = set()
    tab.on("request", lambda request: hosts.add(urlsplit(request.url.removeprefix("blob:")).hostname))
    tab.goto(server.local_url)
    with mock.patch.object(EdgeDetector, "_run", autospec=True, side_effect=EdgeDetector._run) as passes:
        tab.set_input_files("input[type=file]", source)
        tab.wait_for_selector("#cutout img")
        name, saved = download(tab, "Download the cut-out")
        assert name == "my cat-cutout.png" and np.array_equal(saved, cutout)
        np.testing.assert_array_equal(download(tab, "Download the edges")[1], expected.to_image(0.5))

        before = tab.get_attribute("#edges img", "src")
        tab.press("input[type=range]", "End")
        expect(tab.locator("#edges img")).not_to_have_attribute("src", before, timeout=30_000)
        np.testing.assert_array_equal(download(tab, "Download the edges")[1], expected.to_image(1))
    assert passes.call_count == 1

    tab.get_by_label("Remove Image").click()
    tab.wait_for_selector("#cutout img", state="detached")
    (broken := tmp_path / "broken.jpg").write_bytes(source.read_bytes()[:-300])
    tab.set_input_files("input[type=file]", broken)
    tab.get_by_text("broken.jpg is truncated").wait_for()
    assert hosts <= {"127.0.0.1", None}
