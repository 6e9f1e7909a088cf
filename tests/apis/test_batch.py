"""What a run over files writes, keeps and takes for an input, with a model that gives its picture back."""

import errno
import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from mmseg_ext.apis.batch import Batch
from mmseg_ext.apis.outputs import Output
from mmseg_ext.errors import InputError
from mmseg_ext.io.photos import to_photo, to_photos
from mmseg_ext.io.saving import save_picture
from mmseg_ext.io.stamps import read_stamp
from tests.picture_files import BGR_PROFILE, GREY, RGB
from tests.tiny_models import names, photo, pixels
from tests.video_files import assert_near, read_clip, write_clip

MAP, CUTOUT, SVG = Output("to_image", {}), Output("cutout", {}), Output("to_svg", {}, format="svg")


@dataclass
class Echo:
    rgb: np.ndarray

    def to_image(self, width=None):
        return Image.fromarray(self.rgb[:, :width, 0])

    def cutout(self):
        return Image.fromarray(np.dstack([self.rgb, self.rgb[..., 0]]))

    def colour(self):
        return Image.fromarray(self.rgb)

    def to_svg(self):
        return f'<svg width="{self.rgb.shape[1]}"/>'


class EchoInferencer:
    reads_depth = False

    def __init__(self, task="mask", fingerprint="", batch_size=1):
        self.task, self.fingerprint, self.batch_size, self.passes = task, fingerprint, batch_size, []

    def prepare(self, photo, depth=None):
        return SimpleNamespace(photo=photo)

    def predict_batch(self, batch):
        self.passes.append(len(batch))
        pictures = np.stack([prepared.photo.rgb for prepared in batch])
        if (pictures[:, 0, 0] == (1, 2, 3)).all(axis=1).any():
            raise RuntimeError("a bad picture")
        return list(map(Echo, pictures))

    def predict(self, prepared):
        return self.predict_batch([prepared])[0]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*inputs, out="out", output=MAP, model=None, **options):
    batch = Batch(model or EchoInferencer(), [output], Path(out), **options)
    batch.run(list(map(Path, inputs)))
    return batch


def animation(name, **options):
    frames = [GREY, ~GREY, GREY // 2]
    first, *rest = map(Image.fromarray, frames)
    first.save(name, save_all=True, append_images=rest, duration=[40, 80, 120], lossless=True, **options)
    return frames


@pytest.mark.parametrize("suffix", ["png", "webp", "jpg", "svg"])
def test_every_format_resumes_and_is_mended(tmp_path, suffix):
    output = SVG if suffix == "svg" else Output("colour", {}, format=suffix)
    photo(tmp_path / "a.jpg", dpi=(300, 300), icc_profile=BGR_PROFILE)
    assert run("a.jpg", output=output).written and run("a.jpg", output=output).up_to_date
    assert run("a.jpg", output=output, model=EchoInferencer(fingerprint="new")).written
    path = Path(f"out/a.{suffix}")
    if suffix != "svg":
        assert (to_photo(path).dpi, to_photo(path).profile) == ((300, 300), BGR_PROFILE)
    if suffix in ("png", "jpg"):
        path.write_bytes(path.read_bytes()[:-50])
        assert run("a.jpg", output=output, model=EchoInferencer(fingerprint="new")).written


def test_an_output_may_have_another_size_and_read_another_file(tmp_path):
    photo(tmp_path / "in/a.jpg")
    output = Output("to_image", dict(width=9), reads=[photo(tmp_path / "in/wall.jpg")])
    assert len(run("in", output=output).written) == 1 and pixels("out/a.png").shape == (48, 9)
    photo(tmp_path / "in/wall.jpg", 1)
    assert run("in", output=output).written
    output = Output("to_image", {}, reads=[Path("out/a.png")])
    assert run("in/a.jpg", output=output, overwrite=True).failed


@pytest.mark.parametrize("name", ["a.png", "a.mp4"])
@pytest.mark.parametrize("content", [b"version https://git-lfs.github.com/spec/v1\n", b"", b"\x89PNG\r\n\x1a\n", None])
def test_a_file_that_cannot_be_opened_is_not_replaced(tmp_path, name, content, capsys):
    source = write_clip(tmp_path / "a.mkv") if name == "a.mp4" else photo(tmp_path / "a.jpg")
    (other := tmp_path / "out" / name).parent.mkdir()
    other.symlink_to("unplugged") if content is None else other.write_bytes(content)
    assert run(source).failed and "--overwrite" in capsys.readouterr().err
    assert other.is_symlink() if content is None else other.read_bytes() == content


@pytest.mark.parametrize(("first", "called"), [(CUTOUT, "is a cut-out"), (MAP, "is a mask")])
def test_another_kind_of_output_is_not_replaced(tmp_path, first, called, capsys):
    run(photo(tmp_path / "a.jpg"), output=first)
    before = Path("out/a.png").read_bytes()
    assert run("a.jpg", model=EchoInferencer("edges")).failed and called in capsys.readouterr().err
    assert Path("out/a.png").read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "replaced"), [(CUTOUT, CUTOUT, True), (CUTOUT, MAP, False), (MAP, MAP, False), (MAP, CUTOUT, False)]
)
def test_an_output_without_a_kind_is_replaced_only_where_it_shows(tmp_path, old, new, replaced):
    run(photo(tmp_path / "in/a.jpg"), out="in/out", output=old)
    stamp = read_stamp(path := Path("in/out/a.png"))
    save_picture(path, Image.fromarray(pixels(path)), stamp=f"{stamp.origin} {stamp.content} {'0' * 32}")
    batch = run("in", out="in/out", output=new)
    assert (len(batch.written), len(batch.failed)) == (replaced, not replaced)


@pytest.mark.parametrize("pattern", ["photos", "photos/*", "photos/**/*.*"])
@pytest.mark.parametrize("of_cutouts", [False, True])
def test_repeated_runs_take_no_output_for_an_input(tmp_path, pattern, of_cutouts):
    source = photo(tmp_path / "a.jpg")
    run(source, out="photos", output=CUTOUT) if of_cutouts else photo(tmp_path / "photos/a.png")
    for _ in range(3):
        for task in ("edges", "mask"):
            assert not run(*Path().glob(pattern), out=f"photos/{task}", model=EchoInferencer(task)).failed
    assert names(tmp_path / "photos") == ["a.png", "edges/a.png", "mask/a.png"]


def test_outputs_are_inputs_when_named_alone(tmp_path):
    run(photo(tmp_path / "a.jpg"), out="cutouts", output=CUTOUT)
    assert run("cutouts", out=".").written and run("cutouts/a.png").written
    assert run("cutouts", out="cutouts").failed
    assert run(Path("cutouts/a.png").replace("a.jpg"), out="again").written


def test_a_moved_folder_resumes(tmp_path):
    run(photo(tmp_path / "job/a.jpg").parent, out="job/out")
    shutil.move("job", "moved")
    assert len(run("moved", out="moved/out").up_to_date) == 1


def test_skipped_files_are_counted_and_links_may_loop(tmp_path, caplog, capsys):
    photo(tmp_path / "in/a.jfif")
    for name in ("b.psd", "c.psd", "d.cr2", ".DS_Store"):
        (tmp_path / "in" / name).touch()
    (tmp_path / "in/again").symlink_to(".")
    (tmp_path / "in/self.jpg").symlink_to("self.jpg")
    batch = run("in")
    assert names(tmp_path / "out") == ["a.png"] and len(batch.skipped) == 3 and "2 .psd, 1 .cr2" in caplog.text
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "self.jpg" in line]
    assert "symbolic links" in line


def test_a_full_disk_ends_the_run_in_one_line(tmp_path, monkeypatch, capsys):
    def fill(image, path, **options):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    for seed in range(5):
        photo(tmp_path / f"in/{seed}.jpg", seed)
    monkeypatch.setattr(Image.Image, "save", fill)
    with pytest.raises(InputError, match="The disk of out is full"):
        run("in")
    assert names(tmp_path / "out") == [] and not capsys.readouterr().err


def test_white_is_decided_for_each_folder_and_outputs_follow_it(tmp_path, caplog):
    for name, scale in {"a/day": 16, "a/night": 2, "b/day": 4}.items():
        save_picture(f"in/{name}.png", Image.fromarray(GREY * np.uint16(scale)))
    with caplog.at_level(logging.INFO, "mmseg_ext"):
        run("in")
    assert [pixels(f"out/{name}").max() for name in names(tmp_path / "out")] == [254, 32, 254]
    assert "4095 is read as white" in caplog.text and "1023 is read as white" in caplog.text
    assert run("in", white=4095).written == [Path("in/b/day.png")]


@pytest.mark.parametrize(
    ("name", "suffix", "loop", "plays"),
    [("a.gif", "png", {}, 1), ("a.gif", "webp", {"loop": 2}, 3), ("a.webp", "png", {}, 0)],
)
def test_an_animation_gives_an_animation(name, suffix, loop, plays):
    frames, output = animation(name, **loop), Output("cutout", {}, format=suffix)
    assert run(name, output=output).written and run(name, output=output).up_to_date
    written = list(to_photos(f"out/a.{suffix}"))
    np.testing.assert_array_equal([frame.alpha for frame in written], frames)
    assert [frame.milliseconds for frame in written] == [40, 80, 120]
    assert Image.open(f"out/a.{suffix}").info["loop"] == plays


def test_pages_and_drawings_of_frames_are_numbered(tmp_path):
    Image.fromarray(GREY).save("a.tif", save_all=True, append_images=[Image.fromarray(RGB[:9])])
    animation("b.gif")
    assert run("a.tif").written and run("b.gif", output=SVG).written
    assert names(tmp_path / "out") == ["a/0001.png", "a/0002.png", "b/0001.svg", "b/0002.svg", "b/0003.svg"]
    np.testing.assert_array_equal(pixels("out/a/0002.png"), GREY[:9])
    Path("out/a/0002.png").unlink()
    assert run("a.tif").written and run("a.tif").up_to_date


def test_a_page_does_not_replace_another_inputs_output(tmp_path, capsys):
    photo(tmp_path / "in/a/0001.jpg")
    animation("in/a.tif")
    assert run("in", overwrite=True).failed == [Path("in/a.tif")] and "also the output of" in capsys.readouterr().err


def test_each_clip_has_a_state_of_its_own(tmp_path):
    def counter():
        levels = iter(range(0, 255, 50))
        return lambda result: Image.new("RGB", result.rgb.shape[1::-1], (next(levels), 0, 200))

    animation("b.gif")
    output = Output("cutout", {}, transparent=False, for_video=counter)
    assert len(run(write_clip(tmp_path / "a.mkv"), "b.gif", output=output).written) == 2
    assert_near([frame[9, 9] for frame in read_clip("out/a.mp4")[0]], [(50 * n, 0, 200) for n in range(5)], 3)
    assert [frame.rgb[0, 0, 0] for frame in to_photos("out/b.png")] == [0, 50, 100]


def test_clips_that_cannot_be_written_leave_nothing(tmp_path, capsys):
    widths, clip = iter(range(9, 99)), write_clip(tmp_path / "a.mkv")
    growing = Output("to_image", {}, for_video=lambda: lambda result: result.to_image(next(widths)))
    assert run(clip, output=growing).failed and run(clip, output=SVG).failed and names(tmp_path / "out") == []
    errors = capsys.readouterr().err
    assert "differ in size" in errors and "cannot be written as SVG" in errors


def test_pictures_and_frames_of_one_size_go_together(tmp_path):
    for seed in range(7):
        photo(tmp_path / f"in/{seed}.png", seed, (32, 48) if seed % 3 else (48, 32))
    clip, model = write_clip(tmp_path / "in/clip.mkv"), EchoInferencer(batch_size=3)
    assert len(run("in", model=model).written) == 8 and model.passes == [3, 1, 3, 3, 2]
    for seed in range(7):
        np.testing.assert_array_equal(pixels(f"out/{seed}.png"), pixels(f"in/{seed}.png")[..., 0])
    assert_near(np.array(read_clip("out/clip.mp4")[0])[..., 0], np.array(read_clip(clip)[0])[..., 0], 4)


def test_a_bad_picture_costs_the_others_of_its_batch_nothing(tmp_path):
    for seed in (0, 2):
        photo(tmp_path / f"in/{seed}.png", seed)
    Image.new("RGB", (64, 48), (1, 2, 3)).save("in/1.png")
    assert run("in", model=EchoInferencer(batch_size=3)).failed == [Path("in/1.png")]
    assert names(tmp_path / "out") == ["0.png", "2.png"]
