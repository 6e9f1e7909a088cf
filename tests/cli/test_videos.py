import av
import numpy as np
import pytest

from mmseg_ext.apis import EdgeInferencer, MaskInferencer
from tests.tiny_models import edges, mask, names, tiny_model
from tests.video_files import NTSC, assert_near, read_clip, turning, write_clip


@pytest.mark.parametrize(
    ("name", "shape", "turn"), [("a.mp4", (48, 64), 0), ("a.MOV", (48, 64), -90), ("a.avi", (45, 63), 0)]
)
def test_a_video_gives_its_upright_maps_at_its_rate(name, shape, turn, tmp_path):
    clip = write_clip(tmp_path / name, shape, **(dict(adjust=turning(turn)) if turn else {}))
    assert edges(clip, "-o", tmp_path / "out") == 0
    maps, times, rate = read_clip(tmp_path / "out/a.mp4")
    results = EdgeInferencer(*tiny_model("edges"))([np.rot90(frame, turn // 90) for frame in read_clip(clip)[0]])
    assert_near(np.array(maps)[..., 1], [result.to_image() for result in results], 4)
    assert rate == NTSC and times == pytest.approx([float(index / NTSC) for index in range(5)])


def test_a_varying_rate_is_kept(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", ticks=[0, 1, 2, 7, 8, 20], rate=25)
    assert mask(clip, "-o", tmp_path / "out") == 0
    assert read_clip(tmp_path / "out/a.mp4")[1] == pytest.approx([0, 0.04, 0.08, 0.28, 0.32, 0.8])


def test_a_cutout_video_is_transparent_and_resumes(tmp_path, capsys):
    clip = write_clip(tmp_path / "a.mkv")
    assert mask(clip, "-o", tmp_path / "out", "--cutout") == mask(clip, "-o", tmp_path / "out", "--cutout") == 0
    assert capsys.readouterr().out.endswith("\n1 up to date\n")
    expected = [result.cutout() for result in MaskInferencer(*tiny_model("mask"))(read_clip(clip)[0])]
    assert_near(read_clip(tmp_path / "out/a.mov", "rgba")[0], expected, 2)


@pytest.mark.parametrize("bytes_into_frame", [0, 9])
def test_a_truncated_video_leaves_no_output(bytes_into_frame, tmp_path, capsys):
    clip = write_clip(tmp_path / "a.mp4", ticks=range(12), rate=2, movflags="faststart")
    with av.open(str(clip)) as container:
        cut = [packet.pos for packet in container.demux()][3] + bytes_into_frame
    clip.write_bytes(clip.read_bytes()[:cut])
    assert edges(clip, "-o", tmp_path / "out") == 1
    assert names(tmp_path / "out") == [] and str(clip) in capsys.readouterr().err
