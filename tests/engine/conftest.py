import pytest

from tests.support import write_bsds, write_masks


@pytest.fixture(scope="session")
def generated_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write_bsds(root)
    write_masks(root / "RGBD-sample")
    return root


@pytest.fixture(autouse=True)
def generated_data(generated_root, monkeypatch):
    monkeypatch.setenv("MMSEG_EXT_DATA", str(generated_root))
