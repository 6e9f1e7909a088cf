from pathlib import Path

import numpy as np
import pytest
from mmengine import Config
from mmengine.registry import init_default_scope
from mmseg.registry import DATASETS
from PIL import Image
from scipy.io import savemat

from mmseg_ext.datasets.edges import (
    BIPEDDataset,
    BSDS500Dataset,
    EdgeFolderDataset,
    EdgeListDataset,
    MulticueDataset,
    NYUDv2EdgeDataset,
    VOCEdgeDataset,
)
from mmseg_ext.errors import InputError

CONFIGS = Path(__file__).parents[2] / "configs/_base_/datasets"
LINE = np.eye(12, 16, dtype=np.uint8)


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MMSEG_EXT_DATA", str(tmp_path))
    return tmp_path


def write(folder, *names):
    for path in (folder / name for name in names):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".mat":
            savemat(path, {"groundTruth": np.array([{"Boundaries": LINE}] * 2)})
        else:
            Image.fromarray(LINE * 255).save(path)


def write_bsds(home):
    for split in ("train", "val", "test"):
        write(home, f"images/{split}/{split}.jpg", f"groundTruth/{split}/{split}.mat")


def write_multicue(home):
    for stem in range(10):
        write(home, f"images/{stem}_left.png", f"images/{stem}_right.png")
        for kind, count in dict(edges=6, boundaries=5).items():
            write(home, *(f"ground-truth/images/{kind}/{stem}_left.{k}.png" for k in range(count)))


def write_nyud(home):
    write(home, "test/Images/t.png", "test/GT/t.mat", "test/GT/t.png")
    write(home, *(f"train/{kind}/{variant}/a.png" for kind in ("Images", "HHA", "GT") for variant in ("0", "90")))
    (home / "image-train.lst").write_text("train/Images/0/a.png train/GT/0/a.png 1.0\n")


def write_voc(home):
    write(home, "aug_data/0.0_0/a.jpg", "aug_gt/0.0_0/a.png")
    (home / "train_pair.lst").write_text("aug_data/0.0_0/a.jpg aug_gt/0.0_0/a.png\n")


def write_folder(home, stems=range(5)):
    write(home, *(name for stem in stems for name in (f"images/{stem}.jpg", f"labels/{stem}.png")))


def infos(dataset):
    return [dataset.get_data_info(index) for index in range(len(dataset))]


def stems(dataset):
    return [Path(info["img_path"]).stem for info in infos(dataset)]


@pytest.mark.parametrize("home", ["BSDS500/data", "BSR/BSDS500/data"])
def test_bsds_layouts(root, home):
    write_bsds(root / home)
    assert stems(BSDS500Dataset()) == ["train", "val"]
    assert stems(BSDS500Dataset(indices=1)) == ["train"]
    assert stems(BSDS500Dataset(indices=[1], lazy_init=True)) == ["val"]
    for data_root in (home, root / home, root / home / ".."):
        assert stems(BSDS500Dataset("test", data_root=data_root)) == ["test"]


def test_real_bsds(shared):
    dataset = BSDS500Dataset("val", data_root=shared / "data")
    assert len(dataset) == 100
    assert all(Path(info["img_path"]).stem == Path(info["seg_map_path"]).stem for info in infos(dataset))


def test_multicue_folds(root):
    write_multicue(root / "multicue")
    tested = []
    for fold in (1, 2, 3):
        train, test = (set(stems(MulticueDataset(subset, fold))) for subset in ("train", "test"))
        assert (len(train), len(test), len(train | test)) == (8, 2, 10)
        assert set(stems(MulticueDataset("train", fold, split="val"))) < train
        tested.append(frozenset(test))
    assert len(set(tested)) == 3
    assert [len(MulticueDataset(labels=kind)[0]["edge_paths"]) for kind in ("edges", "boundaries")] == [6, 5]


def test_nyud_and_lists(root):
    write_nyud(root / "NYUD")
    assert NYUDv2EdgeDataset()[0]["seg_map_path"] == str(root / "NYUD/test/GT/t.mat")
    assert [Path(info["seg_map_path"]).parent.name for info in infos(NYUDv2EdgeDataset("train"))] == ["0", "90"]
    assert stems(NYUDv2EdgeDataset(ann_file="image-train.lst")) == ["a"]
    assert stems(EdgeListDataset("image-train.lst", data_root="NYUD")) == ["a"]


def test_nyud_without_test_labels_says_where_they_are(root):
    write(root / "NYUD", "test/Images/t.png")
    with pytest.raises(InputError, match=r"no test labels.*github\.com"):
        NYUDv2EdgeDataset()


def test_own_folder_with_mixed_annotators(root):
    write(root, "images/a.JPG", "images/b.png", "images/c.jpg")
    write(root / "labels", "a.png", "b_1.png", "b_2.png", "ann/c.png", "bo/c.png", "cy/c.png")
    assert [len(info["edge_paths"]) for info in infos(EdgeFolderDataset())] == [1, 2, 3]
    assert stems(EdgeFolderDataset(images=".", labels="labels")) == ["a", "b", "c"]


def test_validation_split_is_stable_when_images_are_added(root):
    write_folder(root, range(60))
    before = set(stems(EdgeFolderDataset(split="val", val_fraction=0.25)))
    write_folder(root, range(60, 120))
    train, val = (set(stems(EdgeFolderDataset(split=split, val_fraction=0.25))) for split in ("train", "val"))
    assert before == {stem for stem in val if int(stem) < 60}
    assert 20 <= len(val) <= 40 and len(train) + len(val) == len(train | val) == 120


@pytest.mark.parametrize("fraction", [0.001, 0.999])
def test_two_images_fill_both_parts(root, fraction):
    write_folder(root, "ab")
    parts = [stems(EdgeFolderDataset(split=split, val_fraction=fraction)) for split in ("train", "val")]
    assert sorted(parts) == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        (BSDS500Dataset, {}, "mmseg-ext data bsds500"),
        (BSDS500Dataset, dict(split="val"), "splits='val'"),
        (MulticueDataset, {}, "ground-truth/images/edges"),
        (MulticueDataset, dict(fold=0), "1 or 2 or 3"),
        (NYUDv2EdgeDataset, {}, "NYUD/test/Images"),
        (VOCEdgeDataset, {}, "aug_data"),
        (EdgeFolderDataset, {}, "labels/<stem>.png"),
    ],
)
def test_missing_data_and_wrong_options(dataset, options, message):
    with pytest.raises(InputError, match=message):
        dataset(**options)


def test_faulty_folders_fail_when_built(root):
    for folder in ("images", "labels"):
        (root / folder).mkdir()
    with pytest.raises(InputError, match="holds no"):
        EdgeFolderDataset()
    write_folder(root, "a")
    with pytest.raises(InputError, match="cannot be split"):
        EdgeFolderDataset(split="train")
    with pytest.raises(InputError, match="indices"):
        EdgeFolderDataset(indices=2)
    write(root, "images/b.jpg")
    with pytest.raises(InputError, match=r"No label.*b\.jpg"):
        EdgeFolderDataset()
    Image.new("L", (5, 5)).save(root / "labels/b.png")
    with pytest.raises(InputError, match=r"b\.png is 5 x 5"):
        EdgeFolderDataset()


@pytest.mark.parametrize("name", ["bsds500", "bsds500_val", "multicue", "nyudv2", "voc_edges", "edge_folder"])
def test_base_configs_load_samples_and_keep_their_splits_apart(root, name):
    write_bsds(root / "BSDS500/data")
    write_multicue(root / "multicue")
    write_nyud(root / "NYUD")
    write_voc(root / "PASCAL")
    write_folder(root / "my_edges")
    init_default_scope("mmseg")
    config = Config.fromfile(CONFIGS / f"{name}.py")
    train = DATASETS.build(config.train_dataloader.dataset)
    inputs, sample = train[0].values()
    assert sample.gt_sides.shape == sample.gt_consensus.shape == inputs.shape[1:]
    for loader in filter(None, (config.get("val_dataloader"), config.test_dataloader)):
        held_out = DATASETS.build(loader.dataset)
        assert held_out[0]["data_samples"].gt_edges.shape == LINE.shape
        assert not set(stems(train)) & set(stems(held_out))
    if "val_dataloader" in config:
        assert "test" not in stems(DATASETS.build(config.val_dataloader.dataset))


@pytest.mark.parametrize("wrapper", ["BIPED", "BIPEDv2/BIPED"])
def test_biped_is_read_as_downloaded(root, wrapper):
    for part, stem in (("train/rgbr/real", "a"), ("train/rgbr/real", "b"), ("test/rgbr", "c")):
        write(root / wrapper / "edges", f"imgs/{part}/{stem}.jpg", f"edge_maps/{part}/{stem}.png")
    sizes = [len(BIPEDDataset(**options)) for options in ({}, dict(split="val"), dict(subset="test"))]
    assert sizes == [2, 1, 1]
