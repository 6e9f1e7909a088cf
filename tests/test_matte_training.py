"""The matte network's scenes, crops, optimiser and config."""

import numpy as np
import pytest
import torch
from mmengine import Config
from skimage import data

from mmseg_ext.apis.matting import Matting
from mmseg_ext.datasets.mattes import MatteCrops
from mmseg_ext.datasets.mattes.crops import Scene
from mmseg_ext.datasets.mattes.drawing import draw_object
from mmseg_ext.datasets.mattes.splits import matte_photos
from mmseg_ext.engine.muon import ConvMuon
from mmseg_ext.errors import InputError
from mmseg_ext.models.matting import MatteRefiner
from mmseg_ext.models.matting.colours import colour_features
from tests.support import REPOSITORY, run_tool

CONFIG = REPOSITORY / "configs/matte/matte_unet.py"
SOURCES = Config.fromfile(CONFIG).train_dataloader.dataset.sources
PHOTO = data.coffee()[::2, ::3]
LABEL = np.pad(np.full((80, 80), 255, np.uint8), 60)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    root = tmp_path_factory.mktemp("scenes")
    for name, source in SOURCES.items():
        scene = Scene(LABEL, PHOTO) if "slack" in source else Scene(LABEL, colours=PHOTO, mask=LABEL)
        scene.save(root / name / "0.npz")
    return root


@pytest.mark.parametrize("kind", ["fur", "hair", "twigs", "plain"])
def test_strands_leave_the_object_solid_and_have_its_colour(kind):
    photo = np.where(LABEL[..., None], (150, 20, 20), (0, 255, 0)).astype(np.uint8)
    colours, alpha = draw_object(photo, LABEL, kind, np.random.default_rng(1), side=400)
    assert alpha[130:270, 130:270].min() > 250 and colours[alpha > 0, 1].max() < 60
    alpha[116:284, 116:284] = 0
    assert alpha.any() == (kind != "plain")


def test_a_crop_follows_from_its_index_and_the_seed(scenes):
    first, again, other = (MatteCrops(scenes, SOURCES, "labelled", seed=seed) for seed in (0, 0, 1))
    np.testing.assert_equal([first[index] for index in range(20)], [again[index] for index in range(19, -1, -1)][::-1])
    assert not np.array_equal(first[0]["image"], other[0]["image"])
    for index in range(20):
        planes = np.concatenate([first[index][key] for key in ("image", "mask", "alpha", "weight")])
        assert planes.dtype == np.float32 and 0 <= planes.min() <= planes.max() <= 1.0001


def test_missing_scenes_name_the_tool(tmp_path):
    with pytest.raises(InputError, match="matte_scenes"):
        MatteCrops(tmp_path, SOURCES, "labelled")


def test_no_photo_is_in_two_splits():
    assert len({path for split in ("train", "val", "test") for path in matte_photos(split)}) == 7 + 3 + 4


def test_local_colours_find_a_strand_that_the_mask_lacks():
    mask = torch.zeros(1, 1, 64, 64)
    mask[..., :32] = 1
    alpha = mask.clone()
    alpha[..., 30, 32:48] = 0.5
    front, back = torch.tensor([[0.8, 0.2, 0.1], [0.1, 0.5, 0.9]]).view(2, 3, 1, 1)
    features, share = colour_features(alpha * front + (1 - alpha) * back, mask)
    for estimate in (share, (features[:, -2:] + 1) / 2):
        assert (estimate - alpha)[..., 24:40, 24:36].abs().max() < 0.06


def test_muon_steps_as_far_along_weak_directions_as_strong_ones():
    kernel = torch.nn.Parameter(torch.zeros(8, 8, 1, 1))
    kernel.grad = torch.logspace(0, -1.5, 8).diag().view(8, 8, 1, 1)
    ConvMuon([kernel], lr=1).step()
    steps = -kernel.detach().view(8, 8).diag()
    assert 0 < steps.max() < 2 * steps.min()


def test_the_config_trains_and_resumes_to_the_same_weights(scenes, tmp_path):
    options = [f"train_dataloader.dataset.data_root={scenes}", "train_dataloader.dataset.size=32"]
    options += ["train_dataloader.dataset.length=99", "train_cfg.max_iters=4", "default_hooks.checkpoint.interval=2"]
    whole = run_tool("train", CONFIG, "--work-dir", tmp_path, "--cfg-options", *options).model.state_dict()
    (tmp_path / "iter_4.pth").unlink()
    (tmp_path / "last_checkpoint").write_text(str(tmp_path / "iter_2.pth"))
    run_tool("train", CONFIG, "--work-dir", tmp_path, "--resume", "--cfg-options", *options)
    resumed = Matting(weights=tmp_path / "iter_4.pth").cascade.refiner.state_dict()
    torch.testing.assert_close(resumed, whole)
    assert resumed["head.weight"].any() and not MatteRefiner().head.weight.any()
