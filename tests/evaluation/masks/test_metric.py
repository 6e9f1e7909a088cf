import json
from unittest.mock import ANY

import pytest
import torch
from mmengine import ConfigDict
from mmengine.evaluator import Evaluator
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample

from mmseg_ext.cli.main import main
from mmseg_ext.errors import InputError
from mmseg_ext.evaluation.masks import score_mask, summarise
from mmseg_ext.evaluation.metrics import MaskMetric
from mmseg_ext.io.images import to_bytes, write_image

LABEL = torch.zeros(1, 32, 32)
LABEL[:, 8:20, 5:25] = 1


def sample(seed, label=LABEL, **meta):
    noise = torch.rand(LABEL.shape, generator=torch.Generator().manual_seed(seed))
    return SegDataSample(
        metainfo={"img_path": f"{seed}.jpg", **meta},
        seg_logits=PixelData(data=0.3 * LABEL + 0.6 * noise),
        gt_sem_seg=PixelData(data=label),
    )


def evaluate(samples, **options):
    evaluator = Evaluator(MaskMetric(**options))
    evaluator.process(samples)
    return evaluator.evaluate(len(samples))


def test_benchmarks_are_scored_saved_and_tabled_apart(tmp_path, capsys, monkeypatch):
    logged = []
    monkeypatch.setattr("mmseg_ext.evaluation.masks.metric.print_log", lambda text, logger: logged.append(text))
    camo = [sample(seed, dataset_name="CAMO") for seed in (0, 1)]
    nc4k = [sample(0, 1 - LABEL, dataset_name="NC4K")]
    out = tmp_path / "out"
    scores = evaluate(camo + nc4k, columns=["Sm", "wF"], output_dir=out, keep_results=True, csv=True, plots=True)
    alone = {"CAMO": evaluate(camo), "NC4K": evaluate(nc4k)}
    assert scores == {f"{name}/{key}": value for name, own in alone.items() for key, value in own.items()}
    assert "CAMO (2 images)" in logged[0] and f"{scores['NC4K/Sm']:.4f} | {scores['NC4K/wF']:.4f}" in logged[0]
    written = {path.relative_to(out).as_posix() for path in out.rglob("*.*")}
    assert written >= {"CAMO/0.png", "CAMO/1.png", "NC4K/0.png", "scores.csv", "pr_curve.pdf"}

    for seed in (0, 1):
        write_image(tmp_path / f"labels/{seed}.png", to_bytes(LABEL[0].numpy()))
    capsys.readouterr()
    assert main(["score", "masks", str(out / "CAMO"), str(tmp_path / "labels"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == alone["CAMO"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("channels", [1, 2])
def test_a_stock_model_is_scored_without_its_ignored_pixels(channels):
    torch.manual_seed(0)
    head = {"type": "FCNHead", "in_channels": 4, "channels": 4, "num_classes": 2, "out_channels": channels}
    backbone = {"type": "UNet", "base_channels": 4, "num_stages": 1, "strides": (1,), "enc_num_convs": (1,)}
    backbone |= {"enc_dilations": (1,), "dec_num_convs": (), "downsamples": (), "dec_dilations": ()}
    config = {"type": "EncoderDecoder", "backbone": backbone, "decode_head": head, "test_cfg": ConfigDict(mode="whole")}
    model = MODELS.build(config | {"data_preprocessor": torch.nn.Identity()}).eval()
    label, inputs = LABEL.long(), 50 * torch.randn(1, 3, 32, 32)
    label[:, 28:] = 255
    with torch.no_grad():
        predicted = model.predict(inputs, [sample(0, label, ori_shape=(32, 32), img_shape=(32, 32))])
        logits = model(inputs, mode="tensor")[0]
    probabilities = logits[0].sigmoid() if channels == 1 else logits.softmax(0)[1]
    cropped = score_mask(*(to_bytes(plane[:28].numpy()) for plane in (probabilities, LABEL[0])))
    # An outline runs along ignored pixels, but not along the picture's border.
    assert evaluate(predicted) == pytest.approx(summarise([cropped]) | {"boundaryF": ANY}, abs=1e-6)


def test_soft_labels_are_objects_above_128():
    assert evaluate([sample(0, (128 + LABEL) / 255)]) == evaluate([sample(0)])


def test_a_wholly_ignored_image_is_left_out():
    assert evaluate([sample(0), sample(1, torch.full((1, 32, 32), 7))], ignore_index=7) == evaluate([sample(0)])


@pytest.mark.parametrize(("value", "message"), [(255, "255 means 'ignore'"), (2, "more than two classes")])
def test_integer_labels_must_be_0_and_1(value, message):
    with pytest.raises(InputError, match=message):
        evaluate([sample(0, LABEL.long() * value)])


@pytest.mark.parametrize(("options", "message"), [({"columns": ["F"]}, "choose from"), ({"csv": True}, "--out")])
def test_impossible_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        MaskMetric(**options)
