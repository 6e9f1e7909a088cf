"""`mmseg-ext edges` and `mmseg-ext mask` on pictures."""

import shutil
from unittest import mock

import numpy as np
import pytest
import torch
from PIL import Image, ImageCms

from mmseg_ext.apis import EdgeInferencer, MaskInferencer
from mmseg_ext.apis.batch import Batch, Output
from mmseg_ext.io.photos import to_photo
from mmseg_ext.models import EdgeDetector
from tests.support import run_tool, write_bsds, write_masks
from tests.tiny_models import command, edges, mask, names, photo, pixels, tiny_model


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    tiny_model("edges")  # Making it runs it, which tests that count passes must not see.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MMSEG_EXT_DATA", str(tmp_path))


@pytest.fixture(scope="module")
def map_of():
    infer = EdgeInferencer(*tiny_model("edges"))
    return lambda path, **options: np.asarray(infer(path).to_image(**options))


def assert_same_maps(ours, tools):
    assert len(names(ours)) == 3
    for name in names(ours):
        (theirs,) = [path for path in tools.rglob(name) if "alpha" not in path.parent.name]
        np.testing.assert_array_equal(pixels(ours / name), pixels(theirs))
        assert np.ptp(pixels(theirs)) > 50


@pytest.mark.parametrize("kind", ["edges", "sam"])
def test_edges_equal_those_of_the_test_tool(kind, tmp_path):
    write_bsds(tmp_path)
    run_tool("test", *tiny_model(kind), "--out", "tool", "--work-dir", "work")
    assert command("edges", "BSDS500/data/images/test", "-o", "ours", *tiny_model(kind).options) == 0
    assert_same_maps(tmp_path / "ours", tmp_path / "tool")


@pytest.mark.parametrize(("kind", "name"), [("mask", "ECSSD"), ("depth", "RGBD-sample")])
def test_masks_equal_those_of_the_test_tool(kind, name, tmp_path):
    write_masks(tmp_path / name)
    run_tool("test", *tiny_model(kind), "--out", "tool", "--work-dir", "work")
    depth = ["--depth", f"{name}/depth"] if kind == "depth" else []
    assert mask(f"{name}/images", "-o", "ours", *depth, model=kind) == 0
    assert_same_maps(tmp_path / "ours", tmp_path / "tool")


def test_every_input_gets_an_output_of_its_own(tmp_path, map_of):
    expected = {
        "a/v1.2.JPG": "v1.2.png",
        "a/deep/er/x.jpg": "deep/er/x.png",
        "a/cat.jpg": "cat.jpg.png",
        "a/cat.png": "cat.png.png",
        "a/cat.jpg.bmp": "cat.jpg-2.png",
        "a/dog.jpg": "a/dog.png",
        "b/Dog.jpg": "b/Dog.png",
    }
    for seed, name in enumerate(expected):
        photo(tmp_path / name, seed)
    (tmp_path / "a/._cat.jpg").write_text("junk")
    (tmp_path / "a/notes.txt").write_text("no picture")
    assert edges("a", "b/Dog.jpg", "a/../a/dog.jpg", "-o", "out") == 0
    assert names(tmp_path / "out") == sorted(expected.values())
    for source, output in expected.items():
        np.testing.assert_array_equal(pixels(tmp_path / "out" / output), map_of(source))


def test_an_input_is_never_overwritten(tmp_path, capsys):
    before = photo(tmp_path / "in/a.png").read_bytes()
    photo(tmp_path / "in/b.jpg")
    (tmp_path / "link").symlink_to("in")
    assert edges("in", "-o", "link", "--overwrite") == 1
    assert (tmp_path / "in/a.png").read_bytes() == before and names(tmp_path / "in") == ["a.png", "b.jpg", "b.png"]
    assert "in/a.png: The output link/a.png would replace an input" in capsys.readouterr().err


def test_other_files_and_other_inputs_outputs_are_replaced_only_on_request(tmp_path, capsys, map_of):
    out = photo(tmp_path / "out/a.png")
    for source in (photo(tmp_path / "1/a.jpg", 1), photo(tmp_path / "2/a.jpg", 2)):
        before = out.read_bytes()
        assert edges(source, "-o", "out") == 1 and out.read_bytes() == before
        assert "--overwrite" in capsys.readouterr().err
        assert edges(source, "-o", "out", "--overwrite") == 0
        np.testing.assert_array_equal(pixels(out), map_of(source))


@pytest.mark.parametrize("out", ["in", "in/maps"])
def test_outputs_inside_the_input_folder_are_not_taken_for_inputs(out, tmp_path, capsys):
    photo(tmp_path / "in/a.jpg")
    assert edges("in", "-o", out) == edges("in", "-o", out) == 0
    assert len(names(tmp_path / "in")) == 2 and capsys.readouterr().out.endswith("\n1 up to date\n")


def test_a_second_run_does_only_what_is_missing_or_stale(tmp_path, capsys, map_of):
    def summary(*options):
        assert command("edges", "in", "-o", "out", *tiny_model("edges").options, *options) == 0
        return capsys.readouterr().out.splitlines()[-1]

    for seed in range(4):
        photo(tmp_path / f"in/{seed}.bmp", seed)
    assert summary() == "4 written to out"
    (tmp_path / "out/0.png").unlink()
    (tmp_path / "out/1.png").write_bytes((tmp_path / "out/1.png").read_bytes()[:-200])
    photo(tmp_path / "in/2.bmp", 9)
    assert summary() == "3 written to out, 1 up to date"
    np.testing.assert_array_equal(pixels("out/2.png"), map_of("in/2.bmp"))

    checkpoint = torch.load(tiny_model("edges").checkpoint)
    checkpoint["state_dict"]["decode_head.conv_seg.bias"] += 1
    torch.save(checkpoint, "other.pth")
    options = []
    for more in ("--invert", "--granularity=0", "--resolution=40", "--precision=reduced", "--checkpoint=other.pth"):
        options.append(more)
        assert summary(*options) == "4 written to out"
    assert summary(*options) == "4 up to date"


def test_bad_files_are_named_and_the_rest_go_on(tmp_path, capsys):
    whole = photo(tmp_path / "in/good.jpg").read_bytes()
    bad = {"cut.jpg": whole[:-300], "empty.png": b"", "phone.heic": b"ftyp", "clip.mp4": b"not a video"}
    for name, content in bad.items():
        (tmp_path / "in" / name).write_bytes(content)
    (tmp_path / "in/link.jpg").symlink_to("nowhere")
    (tmp_path / "bare").mkdir()
    assert mask("missing.jpg", "bare", "in", "-o", "out") == 1
    output = capsys.readouterr()
    assert names(tmp_path / "out") == ["good.png"] and output.out.endswith("1 written to out, 7 failed\n")
    assert [output.err.count(name) for name in (*bad, "link.jpg", "missing.jpg", "bare")].count(0) == 0


def test_a_picture_that_the_model_fails_on_costs_only_itself(tmp_path, capsys):
    def run(model, images, original=EdgeDetector._run):
        if images.shape[2] > 48:
            raise RuntimeError("can't allocate memory")
        return original(model, images)

    photo(tmp_path / "in/a.jpg", shape=(64, 64))
    photo(tmp_path / "in/b.jpg")
    with mock.patch.object(EdgeDetector, "_run", run):
        assert edges("in", "-o", "out") == 1
    assert names(tmp_path / "out") == ["b.png"] and "a.jpg: RuntimeError: can't allocate" in capsys.readouterr().err


def test_a_large_photo_is_read_only_once_the_others_are_written(tmp_path, monkeypatch):
    def read(path, white):
        present[path.name] = names(tmp_path / "out")
        return to_photo(path, white)

    present = {}
    monkeypatch.setattr("mmseg_ext.apis.batch._OVERLAPPED_PIXELS", 48 * 64)
    monkeypatch.setattr("mmseg_ext.apis.batch.to_photo", read)
    for name, side in (("a.jpg", 64), ("b.jpg", 64), ("c.jpg", 48)):
        photo(tmp_path / "in" / name, shape=(side, 64))
    assert edges("in", "-o", "out") == 0
    assert present == {"c.jpg": [], "a.jpg": ["c.png"], "b.jpg": ["a.png", "c.png"]}


@pytest.mark.parametrize("task", ["edges", "mask"])
def test_batches_give_the_maps_of_single_pictures(task, tmp_path):
    for seed in range(5):
        photo(tmp_path / f"in/{seed}.jpg", seed, (48, 64) if seed % 2 else (64, 48))
    infer = (EdgeInferencer if task == "edges" else MaskInferencer)(*tiny_model(task))
    infer.batch_size = 4
    with mock.patch.object(infer, "predict_batch", wraps=infer.predict_batch) as passes:
        Batch(infer, [Output("to_image", {})], tmp_path / "out").run([tmp_path / "in"])
    assert [len(call.args[0]) for call in passes.call_args_list] == [2, 3]
    for seed in range(5):
        np.testing.assert_allclose(pixels(f"out/{seed}.png").astype(int), infer(f"in/{seed}.jpg").to_image(), atol=1)


def test_several_granularities_cost_one_pass(tmp_path, map_of):
    source = photo(tmp_path / "a.jpg")
    with mock.patch.object(EdgeDetector, "_run", autospec=True, side_effect=EdgeDetector._run) as passes:
        assert edges(source, "-o", "out", "--granularity", 0, 0.25, 1, 1, "--thin", "--invert") == 0
    assert passes.call_count == 1 and len(names(tmp_path / "out")) == 3
    for level in (0.0, 0.25, 1.0):
        expected = map_of(source, granularity=level, thin=True, invert=True)
        np.testing.assert_array_equal(pixels(f"out/alpha_{level}/a.png"), expected)


@pytest.mark.parametrize("options", [["--granularity", "1.5"], ["--granularity", "nan"], ["--model", "edges"]])
def test_wrong_options_stop_before_any_work(options):
    with pytest.raises(SystemExit, match="2"):
        edges("a.jpg", "-o", "out", *options)


def test_a_cutout_keeps_the_inputs_transparency_and_profile(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    own = np.tile(np.arange(64, dtype=np.uint8) * 4, (48, 1))
    Image.fromarray(np.dstack([pixels(photo(tmp_path / "a.png")), own])).save("a.png", icc_profile=profile)
    assert mask("a.png", "-o", "maps", "--matte") == mask("a.png", "-o", "cut", "--cutout") == 0
    np.testing.assert_array_equal(pixels("cut/a.png")[..., 3], pixels("maps/a.png"))
    assert pixels("maps/a.png").any() and (pixels("maps/a.png") <= own).all()
    with Image.open("cut/a.png") as cutout:
        assert cutout.info["icc_profile"] == profile


def test_depth_maps_follow_the_inputs_folders_and_count_as_inputs(tmp_path, capsys):
    write_masks(tmp_path / "set")
    shutil.copytree("set/images", "in/day")
    shutil.copytree("set/depth", "depth/day")
    (tmp_path / "depth/day/1.png").unlink()
    assert mask("in", "-o", "out", "--depth", "depth", model="depth") == 1
    assert names(tmp_path / "out") == ["day/0.png", "day/2.png"] and "in/day/1.jpg" in capsys.readouterr().err
    shutil.copy("set/depth/1.png", "depth/day/1_depth.png")
    shutil.copy("set/depth/1.png", "depth/day/0.png")
    assert mask("in", "-o", "out", "--depth", "depth", model="depth") == 0
    assert "2 written to out, 1 up to date" in capsys.readouterr().out
    assert mask("set/images", "-o", "set/depth", "--depth", "set/depth", "--overwrite", model="depth") == 1
    assert capsys.readouterr().err.count("would replace an input") == 3
    assert mask("in", "-o", "out", model="depth") == mask("in", "-o", "out", "--depth", "depth") == 1
    errors = capsys.readouterr().err
    assert "folder with --depth" in errors and "takes no depth maps" in errors
