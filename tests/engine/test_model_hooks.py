"""Fused prediction in the loops, and starting a new head."""

import pytest
import torch

from mmseg_ext.models import MaskSegmentor
from tests.support import BED_SAM2, last_checkpoint, run_tool, tiny_config


@pytest.mark.parametrize("flags", [[], ["--tta"]])
def test_the_test_loop_predicts_on_the_fused_copy_and_keeps_the_real_model(flags, trained, tmp_path):
    fused = set()

    def note(module, inputs):
        if hasattr(module, "is_fused"):
            fused.add(module.is_fused)

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        runner = run_tool("test", *trained, *flags, "--work-dir", tmp_path)
    assert fused == {True} and not getattr(runner.model, "module", runner.model).is_fused


def test_each_validation_sees_the_newest_weights_and_saves_the_real_model(tmp_path):
    config, biases = tiny_config(BED_SAM2, tmp_path), []
    config.write_text(
        config.read_text()
        + "\nval_dataloader, val_evaluator, val_cfg = test_dataloader, test_evaluator, dict(type='ValLoop')"
        + "\ndefault_hooks['checkpoint'].update(save_best='Sm', rule='greater')"
    )

    def note(module, inputs):
        if isinstance(module, MaskSegmentor) and not module.training:
            biases.append(module.decode_head.conv_seg.bias.item())

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        runner = run_tool("train", config)
    assert len(set(biases)) == 2 and biases[-1] == runner.model.decode_head.conv_seg.bias.item()
    (best,) = tmp_path.glob("work/best_*.pth")
    assert torch.load(best, weights_only=True)["state_dict"].keys() == runner.model.state_dict().keys()


def test_a_new_head_starts_only_on_request_and_only_in_training(tmp_path):
    run_tool("train", first := tiny_config(BED_SAM2, tmp_path / "first"))
    source = last_checkpoint(first)
    options = {"load_from": str(source), "model.decode_head.channels": 4, "optim_wrapper.optimizer.lr": 0}
    with pytest.raises(SystemExit, match=r"another shape of decode_head.*NewHeadHook"):
        run_tool("train", tiny_config(BED_SAM2, tmp_path, **options))

    config = tiny_config(BED_SAM2, tmp_path, steps=1, custom_hooks=[dict(type="NewHeadHook")], **options)
    neck, saved = run_tool("train", config).model.neck, torch.load(source, weights_only=True)["state_dict"]
    assert all(parameter.equal(saved[f"neck.{name}"]) for name, parameter in neck.named_parameters())
    with pytest.raises(SystemExit, match="another shape of decode_head"):
        run_tool("test", config, source)
