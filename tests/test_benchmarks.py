import pytest
import torch
from mmseg.registry import MODELS

from benchmarks.baselines import make_plain
from mmseg_ext.apis.zoo import read_config
from tests.models.test_segmentors import pixels, predict
from tests.tiny_models import tiny_model


@pytest.mark.parametrize("kind", ["edges", "mask"])
def test_a_baseline_does_the_same_work_without_our_shortcuts(kind):
    files, image = tiny_model(kind), pixels(64, 96)
    config = read_config(files.config)
    ours = MODELS.build(config.model)
    make_plain(config)
    plain = MODELS.build(config.model)
    assert type(plain.backbone.trunk).__module__.startswith("transformers.") and plain.fused() is plain
    calls = []
    # Our code calls neither the block nor, once merged, its LoRA.
    block = plain.backbone.trunk.blocks[0]
    for module in (block, block.attn.qkv.lora_A["default"]):
        module.register_forward_hook(lambda *call: calls.append(call))
    for model in (ours, plain):
        model.load_state_dict(torch.load(files.checkpoint)["state_dict"])
    torch.testing.assert_close(predict(plain, image), predict(ours, image), atol=1e-3, rtol=0)
    assert len(calls) == 2
