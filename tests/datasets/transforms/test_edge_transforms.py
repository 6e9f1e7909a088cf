import cv2
import numpy as np
import pytest
import torch
from mmengine import Config
from mmengine.dataset import Compose
from mmengine.registry import init_default_scope
from PIL import Image

from mmseg_ext.datasets.transforms.edges import EdgePseudoLabels, RandomEdgeView
from mmseg_ext.datasets.transforms.loading import LoadEdgeLabels, LoadImage
from mmseg_ext.datasets.transforms.packing import PackInputs
from mmseg_ext.errors import InputError
from mmseg_ext.io.labels import read_edge_labels

IMAGE = np.random.default_rng(0).integers(0, 256, (37, 52, 3), np.uint8)
EDGES = (IMAGE.transpose(2, 0, 1) > 200) * np.uint8(255)
BSDS_LABEL = "data/BSDS500/data/groundTruth/train/100075.mat"
WARPS = [
    dict(angles=25, flips=4),
    dict(angles="any", scale_range=(0.5, 2), crop_size=(96, 128)),
    dict(angles="any", flips=1, scale_range=(0.3, 0.45)),
    dict(angles=1, flips=1, scale_range=(0.6, 1.7)),
]


def views(count, image=IMAGE, edges=EDGES, **options):
    np.random.seed(0)
    transform = RandomEdgeView(**options)
    return [transform(dict(img=image, gt_edges=edges)) for _ in range(count)]


@pytest.mark.parametrize(("angles", "flips", "count"), [(1, 1, 1), (1, 2, 2), (4, 2, 8), (4, 4, 8)])
def test_quarter_turns_are_pixel_exact(angles, flips, count):
    both = np.dstack([IMAGE, *EDGES])
    exact = [np.rot90(side, turns).tobytes() for turns in range(4) for side in (both, both[:, ::-1])]
    seen = {np.dstack([view["img"], *view["gt_edges"]]).tobytes() for view in views(99, angles=angles, flips=flips)}
    assert seen == set(exact[:count])


def test_upright_crops_copy_pixels_and_reach_every_corner():
    places = np.dstack([*np.indices((37, 52), np.uint8), IMAGE[..., 0]])
    corners = set()
    for view in views(60, places, flips=1, crop_size=(36, 50)):
        top, left = view["img"][0, 0, :2].tolist()
        np.testing.assert_array_equal(view["img"], places[top : top + 36, left : left + 50])
        np.testing.assert_array_equal(view["gt_edges"], EDGES[:, top : top + 36, left : left + 50])
        corners.add((top, left))
    assert len(corners) == 2 * 3


@pytest.mark.parametrize("options", WARPS)
@pytest.mark.parametrize("size", [(321, 481), (481, 321), (100, 100), (30, 900)])
def test_views_lie_inside_the_image(options, size):
    np.random.seed(0)
    transform = RandomEdgeView(**options)
    for _ in range(100):
        matrix, (height, width) = transform._draw_view(*size)
        corners = np.array([[0, 0, width, width], [0, height, 0, height], [1.5] * 4]) - 0.5
        reach = np.abs((cv2.invertAffineTransform(matrix) @ corners).T - (np.array(size[::-1]) - 1) / 2)
        assert (reach <= np.array(size[::-1]) / 2 + 1e-6).all()
        assert (height, width) == options.get("crop_size", (height, width))
        if "scale_range" not in options:  # The largest rectangle touches the border.
            assert (np.array(size[::-1]) / 2 - reach).min() < 1


@pytest.mark.parametrize("options", WARPS)
def test_labels_are_not_shifted_against_the_image(options):
    # The image holds its own coordinates, so it tells where each label pixel came from.
    places = np.dstack(np.indices((200, 240), np.float32))
    edges = np.zeros((2, 200, 240), np.uint8)
    edges[0, 10::20], edges[1, :, 10::20] = 255, 255
    shifts = []
    for view in views(40, places, edges, **options):
        errors = [view["img"][..., axis][view["gt_edges"][axis] > 0] % 20 - 10 for axis in (0, 1)]
        steps = np.array([view["img"][9, 8] - view["img"][8, 8], view["img"][8, 9] - view["img"][8, 8]])
        shifts.append(np.linalg.solve(steps.T, [error.mean() for error in errors]))
    assert np.abs(np.mean(shifts, axis=0)).max() < 0.05
    assert np.median(np.abs(shifts)) < 0.1


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (37, 53)])
@pytest.mark.parametrize("options", WARPS)
def test_tiny_images_give_a_view(size, options):
    for view in views(5, np.full((*size, 3), 7, np.uint8), np.full((1, *size), 255, np.uint8), **options):
        assert view["img"].shape[:2] == view["gt_edges"].shape[1:] == view["img_shape"]
        assert view["img"].size and (view["img"] == 7).all()


def test_max_side_only_shrinks():
    assert views(1, max_side=26)[0]["img_shape"] == (18, 26)
    assert views(1, max_side=99)[0]["img_shape"] == (37, 52)


@pytest.mark.parametrize("options", [dict(angles=0), dict(flips=3), dict(crop_size=320), dict(scale_range=(0, 1))])
def test_wrong_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        RandomEdgeView(**options)


def test_side_labels_equal_the_authors(shared):
    edges = read_edge_labels(shared / BSDS_LABEL)
    targets = EdgePseudoLabels()(dict(gt_edges=edges))
    reference = np.load(shared / "reference/sauge/losses_100075.npz")
    np.testing.assert_array_equal(targets["gt_sides"], reference["side_labels"] > 0, strict=True)
    mean, deviation = targets["gt_consensus"]
    noise = (reference["sampled"] - mean) / (deviation + 0.001)
    assert noise[deviation > 0].std() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(("count", "median"), [(2, 1), (3, 2), (4, 2), (5, 3)])
def test_equation_5_and_the_consensus(count, median):
    # Annotator k marks k pixels of row k - 1.
    drawn = (np.eye(count, dtype=bool)[:, :, None] & np.tri(count, dtype=bool))[::-1]
    targets = EdgePseudoLabels()(dict(gt_edges=drawn * np.uint8(255)))
    assert [set(side.nonzero()[0] + 1) for side in targets["gt_sides"]] == [{1}, {1, median}, {1, median, count}]
    np.testing.assert_allclose(targets["gt_consensus"], [drawn.mean(0), drawn.std(0, ddof=1)], atol=1e-6)


def test_soft_single_and_binarized_labels():
    soft = np.uint8([[[0, 10, 51, 102, 153, 255]]])
    targets = EdgePseudoLabels()(dict(gt_edges=soft))
    assert targets["gt_sides"].sum(axis=0).tolist() == [[0, 0, 1, 2, 3, 3]]
    mean = soft[0] / 255
    np.testing.assert_allclose(targets["gt_consensus"], [mean, np.sqrt(mean * (1 - mean))], atol=1e-6)
    for sure in (
        EdgePseudoLabels(binarize=True)(dict(gt_edges=soft)),
        EdgePseudoLabels()(dict(gt_edges=(soft > 0) * np.uint8(255))),
    ):
        assert (sure["gt_sides"] == (soft > 0)).all()
        np.testing.assert_array_equal(sure["gt_consensus"], [mean > 0, mean * 0])


@pytest.fixture
def files(tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "a.png")
    Image.fromarray(EDGES[0]).save(tmp_path / "label.png")
    return dict(img_path=str(tmp_path / "a.png"), seg_map_path=str(tmp_path / "label.png"))


def test_label_cache_is_private_and_bounded(files, tmp_path):
    roomy, tight = LoadEdgeLabels(), LoadEdgeLabels(cache_megabytes=1e-4)
    for loader in (roomy, roomy, tight):
        loader(dict(files))["gt_edges"].fill(0)
    (tmp_path / "label.png").unlink()
    np.testing.assert_array_equal(roomy(dict(files))["gt_edges"], EDGES[:1])
    with pytest.raises(InputError, match="Cannot open"):
        tight(dict(files))


def test_pipeline_without_a_label_packs_bgr(files):
    steps = [LoadImage(), LoadEdgeLabels(), RandomEdgeView(flips=1), EdgePseudoLabels(), PackInputs()]
    packed = Compose(steps)(dict(img_path=files["img_path"]))
    np.testing.assert_array_equal(packed["inputs"].permute(1, 2, 0), IMAGE[..., ::-1])
    assert packed["data_samples"].keys() == [] and packed["data_samples"].ori_shape == (37, 52)


@pytest.mark.parametrize(("mask", "dtype"), [([[0.25]], torch.float32), ([[255]], torch.int64)])
def test_masks_stay_soft_and_classes_stay_whole(mask, dtype):
    results = dict(img=IMAGE[:1, :1][::-1], gt_seg_map=np.array(mask), dataset_name="mine")
    sample = PackInputs()(results)["data_samples"]
    assert sample.gt_sem_seg.data.dtype == dtype and sample.gt_sem_seg.data.tolist() == [mask]
    assert sample.dataset_name == "mine"


def test_test_time_augmentation_leaves_labels_alone(files, request):
    init_default_scope("mmseg")
    packed = Compose(Config.fromfile(request.config.rootpath / "configs/_base_/datasets/edges.py").tta_pipeline)(files)
    assert [sample.flip for sample in packed["data_samples"]] == [False, True] * 3
    assert [inputs.shape[2] for inputs in packed["inputs"]] == [26, 26, 52, 52, 78, 78]
    for sample in packed["data_samples"]:
        np.testing.assert_array_equal(sample.gt_edges.data, EDGES[:1])
