from collections import Counter
from pathlib import Path

import pytest
from mmengine.logging import MMLogger

from mmseg_ext.datasets.masks import MaskDataset
from mmseg_ext.datasets.transforms.depth import AddDepthChannel
from mmseg_ext.errors import InputError
from mmseg_ext.io.benchmarks import LAYOUTS
from tests.depth_helpers import write_set

DOWNLOADS = [
    ("DUTS-TR", "DUTS-TR/DUTS-TR-Image", "DUTS-TR/DUTS-TR-Mask"),
    ("DUTS-TE", "DUTS-TE/DUTS-TE/DUTS-TE-Image", "DUTS-TE/DUTS-TE/DUTS-TE-Mask"),
    ("DUT-OMRON", "DUT-OMRON-image", "pixelwiseGT-new-PNG"),
    ("DUT-OMRON", "DUT-OMRON/DUT-OMRON-image/DUT-OMRON-image", "DUT-OMRON/pixelwiseGT-new-PNG/pixelwiseGT-new-PNG"),
    ("ECSSD", "ECSSD/images", "ECSSD/ground_truth_mask"),
    ("HKU-IS", "HKU-IS/imgs", "HKU-IS/gt"),
    ("PASCAL-S", "PASCAL-S/datasets/imgs/pascal", "PASCAL-S/datasets/masks/pascal"),
    ("PASCAL-S", "PASCAL-S/Imgs", "PASCAL-S/Imgs"),
    ("HRSOD-TR", "HRSOD_release/HRSOD_train", "HRSOD_release/HRSOD_train_mask"),
    ("UHRSD-TR", "UHRSD_TR/image", "UHRSD_TR/mask"),
    ("UHRSD-TR", "UHRSD_TR_2K/image", "UHRSD_TR_2K/mask"),
    ("NJU2K-TE", "NJU2K/RGB", "NJU2K/GT"),
    ("NLPR-TR", "NLPR/Train/Image", "NLPR/Train/Mask"),
    ("CAMO-TE", "CAMO/Imgs", "CAMO/GT"),
    ("COD10K-TR", "COD10K-v3/Train/Image", "COD10K-v3/Train/GT_Object"),
    ("COD10K-TE", "COD10K/Test/Image", "COD10K/Test/GT_Object"),
    ("NC4K", "NC4K/Imgs", "NC4K/GT"),
    ("my shoes", "my shoes/Images", "my shoes/Labels"),
]


def column(dataset, key):
    return [dataset.get_data_info(index)[key] for index in range(len(dataset))]


def stems(dataset):
    return [Path(path).stem for path in column(dataset, "img_path")]


@pytest.mark.parametrize(("name", "images", "masks"), DOWNLOADS)
def test_layouts_as_downloaded(tmp_path, name, images, masks):
    write_set(tmp_path, images, masks)
    write_set(tmp_path / "__MACOSX", images, masks)
    (tmp_path / images / "._a.jpg").touch()
    dataset = MaskDataset(name, data_root=tmp_path)
    assert column(dataset, "img_path") == [str(tmp_path / images / f"{stem}.jpg") for stem in "ab"]
    assert column(dataset, "seg_map_path") == [str(tmp_path / masks / f"{stem}.png") for stem in "ab"]


@pytest.mark.parametrize("folders", [("image", "mask"), ("im", "gt"), ("images", "masks"), ("RGB", "GT")])
def test_every_set_repackaged(tmp_path, folders):
    for name in LAYOUTS:
        write_set(tmp_path / name, *folders, stems=["a"])
    assert column(MaskDataset(list(LAYOUTS), data_root=tmp_path), "dataset_name") == list(LAYOUTS)


def test_camo_splits_share_one_folder_of_masks(tmp_path):
    write_set(tmp_path / "CAMO", "Images/Train", "GT", stems="ab")
    write_set(tmp_path / "CAMO", "Images/Test", "GT", stems="c")
    assert stems(MaskDataset("CAMO-TR", data_root=tmp_path)) == ["a", "b"]
    assert stems(MaskDataset("CAMO-TE", data_root=tmp_path)) == ["c"]


def test_training_and_test_splits_are_never_taken_for_each_other(tmp_path):
    write_set(tmp_path / "CAMO", stems=map(str, range(300)))
    with pytest.raises(InputError, match="Cannot find CAMO-TR"):
        MaskDataset("CAMO-TR", data_root=tmp_path)
    with pytest.raises(InputError, match="300 images and CAMO-TE has 250"):
        MaskDataset("CAMO-TE", data_root=tmp_path)


def test_noncam_and_excluded_images_are_left_out(tmp_path):
    write_set(tmp_path / "COD10K-TR", stems=["COD10K-CAM-1", "COD10K-NonCAM-1", "v1.2", "7"])
    assert stems(MaskDataset("COD10K-TR", exclude=["v1.2", 7], data_root=tmp_path)) == ["COD10K-CAM-1"]


def test_absent_sets_are_named(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(MMLogger, "log", lambda _, level, message: warnings.append(message))
    sets = ["DUTS-TE", "ECSSD", "SIP"]
    with pytest.raises(InputError, match=r"DUTS-TE, ECSSD, SIP .* `mmseg-ext data duts`"):
        MaskDataset(sets, skip_missing=True, data_root=tmp_path)
    write_set(tmp_path / "ECSSD")
    with pytest.raises(InputError, match="Cannot find DUTS-TE, SIP"):
        MaskDataset(sets, data_root=tmp_path)
    assert column(MaskDataset(sets, skip_missing=True, data_root=tmp_path), "dataset_name") == ["ECSSD"] * 2
    assert any(warning.endswith("DUTS-TE, SIP") for warning in warnings)


def test_a_broken_set_is_not_skipped(tmp_path):
    (write_set(tmp_path / "ECSSD") / "masks/b.png").unlink()
    with pytest.raises(InputError, match=r"No mask .*b\.jpg"):
        MaskDataset("ECSSD", skip_missing=True, data_root=tmp_path)


def test_own_folders_are_named_by_their_last_part_and_can_be_split(tmp_path):
    folder = str(write_set(tmp_path / "shoes", stems="abcdefgh"))
    train, val = (MaskDataset(folder, split=split, val_fraction=0.3) for split in ("train", "val"))
    assert sorted(stems(train) + stems(val)) == list("abcdefgh")
    assert set(column(val, "dataset_name")) == {"shoes"}
    with pytest.raises(InputError, match="have one name"):
        MaskDataset([folder, write_set(tmp_path / "old/shoes")])


def test_missing_sensor_depth_is_refused_when_the_dataset_is_built(tmp_path):
    settings = dict(sets="SIP", data_root=tmp_path, pipeline=[AddDepthChannel("sensor")])
    write_set(tmp_path / "SIP")
    with pytest.raises(InputError, match="add a folder depth/"):
        MaskDataset(**settings)
    write_set(tmp_path / "SIP", depth="Depth", stems="a")
    with pytest.raises(InputError, match=r"No depth map .*b\.jpg"):
        MaskDataset(**settings)
    write_set(tmp_path / "SIP", depth="Depth", stems="b")
    assert column(MaskDataset(**settings), "depth_path")[1] == str(tmp_path / "SIP/Depth/b_Depth.png")


def test_real_sets(shared):
    sizes = {"DUTS-TR": 600, "DUTS-TE": 200, "COD10K-sample": 20, "RGBD-sample": 15}
    assert Counter(column(MaskDataset(list(sizes), data_root=shared / "data"), "dataset_name")) == sizes
