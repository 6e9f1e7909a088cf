import json
import sys

import pytest
import torch
from mmseg.registry import METRICS

from mmseg_ext.errors import InputError
from mmseg_ext.evaluation.metrics import MaskMetric


def sample(index, size=24):
    noise = torch.rand((2, size, size), generator=torch.Generator().manual_seed(index))
    label = noise[:1] > 0.8
    return {
        "img_path": f"{index}.jpg",
        "seg_logits": {"data": noise.mean(0, keepdim=True)},
        "gt_sem_seg": {"data": label.float()},
        "gt_edges": {"data": label.byte() * 255},
    }


def evaluate(indices, size):
    scores = {}
    for name in ("EdgeMetric", "MaskMetric"):
        metric = METRICS.build({"type": name})
        metric.process(None, [sample(index) for index in indices])
        scores |= metric.evaluate(size)
    return scores


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_two_ranks_score_an_odd_number_of_images_as_one_process_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    expected = evaluate(range(5), 5)

    def run(rank):
        torch.set_num_threads(1)
        torch.distributed.init_process_group("gloo", (tmp_path / "store").as_uri(), rank=rank, world_size=2)
        # The sampler pads the last rank with the first image.
        (tmp_path / f"{rank}.json").write_text(json.dumps(evaluate([0, 1, 2, 3, 4, 0][rank::2], 5)))

    torch.multiprocessing.start_processes(run, nprocs=2, start_method="fork")
    assert [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)] == [expected] * 2


def test_a_second_round_starts_afresh():
    metric, rounds = MaskMetric(), []
    for index in (0, 1, 0):
        metric.process(None, [sample(index)])
        rounds.append(metric.evaluate(1))
    assert rounds[0] == rounds[2] != rounds[1]


@pytest.mark.parametrize(
    ("logits", "message"),
    [
        (torch.zeros(1, 5, 5), "0.jpg has a prediction of"),
        (torch.full((1, 24, 24), torch.nan), "0.jpg is not finite"),
        (torch.zeros(3, 24, 24), "two classes"),
    ],
)
def test_unusable_predictions_are_refused(logits, message):
    with pytest.raises(InputError, match=message):
        MaskMetric().process(None, [sample(0) | {"seg_logits": {"data": logits}}])


def test_a_sample_without_a_label_is_refused():
    with pytest.raises(InputError, match="has no gt_sem_seg"):
        MaskMetric().process(None, [{"img_path": "a.jpg"}])


def test_one_map_never_overwrites_another(tmp_path):
    twins = [sample(0) | {"img_path": f"{folder}/0.jpg"} for folder in "ab"]
    with pytest.raises(InputError, match="would both be saved"):
        MaskMetric(output_dir=tmp_path).process(None, twins)
