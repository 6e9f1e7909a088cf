"""One small set, exported as each tool does it: a crack beside a stain, and a picture of neither."""

import base64
import io
import json
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from mmengine.logging import MMLogger
from PIL import Image
from pycocotools import mask as coco_mask

from mmseg_ext.cli.main import main
from mmseg_ext.datasets.edges import EdgeFolderDataset
from mmseg_ext.datasets.masks import MaskDataset
from mmseg_ext.datasets.transforms.loading import LoadEdgeLabels, LoadImage
from mmseg_ext.datasets.transforms.masks import LoadMask, Squash
from mmseg_ext.errors import InputError
from mmseg_ext.io.label_sets import LabelOptions, match_labels
from mmseg_ext.models.losses.structure import StructureLoss

BOXES = {"crack": (4, 6, 24, 26), "stain": (30, 2, 48, 20)}  # left, top, right, bottom
CLASSES = np.zeros((30, 50), np.uint8)
for number, (left, top, right, bottom) in enumerate(BOXES.values(), 1):
    CLASSES[top:bottom, left:right] = number


def corners(name, inset=0):
    left, top, right, bottom = BOXES[name]
    return [[left, top], [right - inset, top], [right - inset, bottom - inset], [left, bottom - inset]]


def put(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str | dict):
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8-sig")
    else:
        Image.fromarray(np.full((30, 50, 3), 90, np.uint8) if content is None else content).save(path)


def pictures(photo, mask):
    def write(root):
        for stem, classes in dict(a=CLASSES, b=0 * CLASSES).items():
            put(root / photo.format(stem))
            put(root / mask.format(stem), classes)

    return write


def runs(pixels):
    return np.diff(np.flatnonzero(np.r_[True, np.diff(pixels) != 0, True])).tolist()


SEGMENTATIONS = dict(
    polygon=lambda name, _: [np.ravel(corners(name)).tolist()],
    runs=lambda _, mask: dict(size=[30, 50], counts=runs(mask.T.ravel())),
    code=lambda _, mask: dict(size=[30, 50], counts=coco_mask.encode(np.asfortranarray(mask))["counts"].decode()),
    box=lambda *_: [],
)


def coco(kind, file="annotations/instances_default.json", folder="images/default"):
    def write(root):
        images = [dict(id=k, file_name=f"up\\{stem}.jpg", width=50, height=30) for k, stem in enumerate("ab")]
        annotations = [
            dict(image_id=0, category_id=k, segmentation=SEGMENTATIONS[kind](name, np.uint8(k == CLASSES)))
            for k, name in enumerate(BOXES, 1)
        ]
        categories = [dict(id=k, name=name) for k, name in enumerate(BOXES, 1)]
        put(root / file, dict(images=images, annotations=annotations, categories=categories))
        for stem in "ab":
            put(root / folder / f"{stem}.jpg")

    return write


def labelme(root, more=()):
    png = io.BytesIO()
    Image.new("L", (18, 18), 1).save(png, "PNG")
    shapes = [
        dict(label="crack", points=corners("crack", 1), shape_type="polygon"),
        dict(label="stain", points=corners("stain", 1)[::2], shape_type="mask"),
    ]
    shapes[1]["mask"] = base64.b64encode(png.getvalue()).decode()
    put(root / "a.json", dict(shapes=[*shapes, *more], imagePath="..\\old.jpg", imageHeight=30, imageWidth=50))
    for stem in "ab":
        put(root / f"{stem}.jpg")


def cvat(root, shapes=None):
    points = ";".join(f"{x}.00,{y}.00" for x, y in corners("crack"))
    shapes = shapes or (
        f'<polygon label="crack" points="{points}"/><tag label="day"/>'
        '<mask label="stain" rle="0, 324" left="30" top="2" width="18" height="18"/>'
    )
    image = '<image name="{}.jpg" width="50" height="30">{}</image>'
    put(root / "annotations.xml", f"<annotations>{image.format('a', shapes)}{image.format('b', '')}</annotations>")
    for stem in "ab":
        put(root / f"images/{stem}.jpg")


def yolo(root, images="images", labels="labels"):
    rows = [[k, *(np.array(corners(name)) / (50, 30)).ravel().round(6)] for k, name in enumerate(BOXES)]
    put(root / labels / "a.txt", "\r\n".join(" ".join(map(str, row)) for row in rows))
    put(root / "data.yaml", "names:\n  0: crack\n  1: stain\n")
    for stem in "ab":
        put(root / images / f"{stem}.jpg")


EXPORTS = {
    "masks": (pictures("images/{}.png", "masks/{}.png"), 1),
    "tagged": (pictures("Images/{}.jpg", "GT/{}_mask.png"), 1),
    "beside": (pictures("{}.jpg", "{}.png"), 1),
    "tagged beside": (pictures("{}.png", "{}_mask.png"), 1),
    "voc": (pictures("JPEGImages/{}.jpg", "SegmentationClass/{}.png"), 1),
    "coco polygons": (coco("polygon"), "crack"),
    "coco runs": (coco("runs", "_annotations.coco.json", "."), 1),
    "coco code": (coco("code", "result.json", "images"), "Crack"),
    "labelme": (labelme, "crack"),
    "cvat": (cvat, "crack"),
    "yolo": (yolo, "crack"),
    "yolo beside": (lambda root: yolo(root, "obj", "obj"), 0),
}


def masks(source, **options):
    dataset = MaskDataset([source], pipeline=[LoadMask()], **options)
    return [dataset[index]["gt_seg_map"] for index in range(len(dataset))]


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_trains_and_scores_alike(tmp_path, name):
    (write, crack), root = EXPORTS[name], tmp_path / "set"
    write(root)
    np.testing.assert_array_equal(masks(root), [CLASSES > 0, 0 * CLASSES])
    np.testing.assert_array_equal(masks(root, classes=crack), [CLASSES == 1, 0 * CLASSES])

    edges = EdgeFolderDataset(data_root=root, pipeline=[LoadEdgeLabels()])
    outlines = (cv2.erode(CLASSES, None) < CLASSES) * 255
    np.testing.assert_array_equal(
        [edges[index]["gt_edges"][0] for index in (0, 1, 0)], [outlines, 0 * outlines, outlines]
    )

    predictions = [tmp_path / f"{stem}.png" for stem in "ab"]
    for path in predictions:
        put(path, CLASSES)
    pairs = pickle.loads(pickle.dumps(match_labels(predictions, root, "masks", LabelOptions(crack))))
    assert [np.count_nonzero(label.mask().values) for _, label in pairs] == [400, 0]


@pytest.mark.parametrize(
    ("name", "file"),
    [("coco polygons", "annotations/instances_default.json"), ("cvat", "annotations.xml"), ("yolo", "data.yaml")],
)
def test_the_annotation_file_names_its_set(tmp_path, capsys, name, file):
    EXPORTS[name][0](tmp_path / "set")
    np.testing.assert_array_equal(masks(tmp_path / "set" / file)[0], CLASSES > 0)
    command = ["data", "check", str(tmp_path / "set" / file), "-o", str(tmp_path / "sheet.png"), "--classes"]
    assert main([*command, "stain"]) == 0
    assert "mask: 2 images, paired and decoded" in capsys.readouterr().out
    assert main([*command, "rust"]) == 1
    assert "among crack, stain" in capsys.readouterr().err


@pytest.mark.parametrize(
    "write",
    [
        lambda root, part: coco("polygon", f"{part}/_annotations.coco.json", part)(root),
        lambda root, part: coco("polygon", f"annotations/instances_{part}.json", f"images/{part}")(root),
        lambda root, part: yolo(root, f"images/{part}", f"labels/{part}"),
        lambda root, part: pictures(part + "/images/{}.jpg", part + "/masks/{}.png")(root),
    ],
)
def test_an_export_keeps_its_own_split(tmp_path, write):
    parts = dict(train="train", val="valid", test="test")
    for folder in parts.values():
        write(tmp_path, folder)
    for split, folder in parts.items():
        dataset = MaskDataset([tmp_path], split=split)
        assert len(dataset) == 2 and dataset.parts == set(parts)
        for key in ("img_path", "seg_map_path"):
            assert folder in str(Path(dataset[0][key]).relative_to(tmp_path))


def test_images_with_no_mask_file_and_files_of_other_formats(tmp_path, monkeypatch):
    logged = []
    monkeypatch.setattr(MMLogger, "log", lambda _, level, message: logged.append(message))
    EXPORTS["masks"][0](tmp_path)
    put(tmp_path / "images/c.gif")
    put(tmp_path / "images/d.psd", "")
    with pytest.raises(InputError, match=r"c\.gif.*--unlabelled"):
        masks(tmp_path)
    assert len(masks(tmp_path, unlabelled="skip")) == 2
    assert "1 file(s) of other formats skipped: .psd" in logged[-1]
    np.testing.assert_array_equal(masks(tmp_path, unlabelled="empty")[2], 0 * CLASSES)


def test_a_run_kept_among_the_data_is_no_part_of_it(tmp_path):
    labelme(tmp_path)
    put(tmp_path / "run/last_checkpoint", "")
    put(tmp_path / "run/sheet.png")
    assert len(masks(tmp_path)) == 2


def test_lines_are_edges_and_labelme_gives_them_its_width(tmp_path):
    labelme(tmp_path, [dict(label="seam", points=[[0, 15], [49, 15]], shape_type="linestrip")])
    assert masks(tmp_path, classes="seam")[0].sum() == 10 * 50
    edges = EdgeFolderDataset(data_root=tmp_path, classes="seam", pipeline=[LoadEdgeLabels()])[0]["gt_edges"]
    assert edges[0, 15].all() and np.count_nonzero(edges) == 50


def test_cvat_turns_its_shapes_and_background_erases(tmp_path):
    hole = '<ellipse label="background" cx="25" cy="15" rx="4" ry="3" z_order="1"/>'
    cvat(tmp_path, hole + '<box label="a" xtl="15" ytl="10" xbr="35" ybr="20" rotation="90"/>')
    mask = masks(tmp_path)[0]
    assert mask.sum() == mask[5:25, 20:30].sum() == pytest.approx(200 - np.pi * 12, abs=3)


@pytest.mark.parametrize(
    ("write", "damage", "cause"),
    [
        (coco("box"), None, "bounding box"),
        (yolo, ("labels/a.txt", "0 0.5 0.5 0.1 0.1"), "bounding box"),
        (yolo, ("labels/a.txt", "0 4 6 24 6 24 26"), "from 0 to 1"),
        (yolo, ("labels/c.txt", "0 0 0 1 0 1 1"), "No image for 1 label"),
        (labelme, ("a.json", '{"shapes": ['), "Cannot read"),
        (labelme, ("a.jpg", CLASSES.T), "drawn on 50 x 30"),
        (lambda root: cvat(root, '<polyline label="a" points="0,0;9,9"/>'), None, "polyline"),
        (lambda root: cvat(root, '<polygon label="a" points="0,0;9,9;1e9,0"/>'), None, "far outside"),
        (lambda root: cvat(root, '<mask label="a" rle="9" left="0" top="0" width="2" height="2"/>'), None, "runs"),
    ],
)
def test_faulty_exports_are_refused(tmp_path, write, damage, cause):
    write(tmp_path)
    if damage:
        put(tmp_path / damage[0], damage[1])
    with pytest.raises(InputError, match=cause):
        masks(tmp_path)


def test_void_survives_resizing_and_gives_no_gradient(tmp_path):
    crack = np.uint8(CLASSES == 1)
    put(tmp_path / "a.jpg")
    put(tmp_path / "a.png", crack * 15 + (cv2.dilate(crack, np.ones((7, 7))) - crack) * 255)
    mask = torch.from_numpy(MaskDataset([tmp_path], pipeline=[LoadImage(), LoadMask(), Squash(32)])[0]["gt_seg_map"])
    assert mask.unique().tolist() == [0, 1, 255]
    logits = torch.zeros(1, 1, 32, 32, requires_grad=True)
    StructureLoss()(logits, mask[None]).backward()
    assert torch.equal(logits.grad[0, 0] == 0, mask == 255)


def test_a_benchmarks_unequal_pair_is_taken_at_the_labels_size(tmp_path):
    for name in ("NC4K", "mine"):
        put(tmp_path / name / "Imgs/a.jpg")
        put(tmp_path / name / "GT/a.png", CLASSES[:28] * 99)
    sample = MaskDataset("NC4K", data_root=tmp_path, pipeline=[LoadImage(), LoadMask()])[0]
    assert sample["ori_shape"] == sample["img"].shape[:2] == sample["gt_seg_map"].shape == (28, 50)
    with pytest.raises(InputError, match="do not line up"):
        MaskDataset("mine", data_root=tmp_path)
