import pytest

from tests.support import BED_SAM2, SAUGE, last_checkpoint, run_tool, tiny_config, write_bsds, write_masks


@pytest.fixture(scope="session")
def generated_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write_bsds(root)
    write_masks(root / "RGBD-sample")
    return root


@pytest.fixture(autouse=True)
def generated_data(generated_root, monkeypatch):
    monkeypatch.setenv("MMSEG_EXT_DATA", str(generated_root))


@pytest.fixture(scope="session", params=[SAUGE, BED_SAM2], ids=["sauge", "bed_sam2"])
def trained(request, generated_root, tmp_path_factory):
    """A tiny config of each method, and its checkpoint."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MMSEG_EXT_DATA", str(generated_root))
        run_tool("train", config := tiny_config(request.param, tmp_path_factory.mktemp("trained")))
    return config, last_checkpoint(config)
