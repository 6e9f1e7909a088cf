import shutil
from pathlib import Path

import pytest
import torch

from mmseg_ext.datasets.transforms.loading import LoadImage
from tests.support import BED_SAM2, SAUGE, last_checkpoint, run_tool, tiny_config


def test_resuming_loads_only_the_images_that_are_still_to_come(tmp_path, monkeypatch):
    loaded, load = [], LoadImage.transform
    monkeypatch.setattr(LoadImage, "transform", lambda *args: loaded.append(args[1]["img_path"]) or load(*args))
    run_tool("train", config := tiny_config(SAUGE, tmp_path, steps=4))
    run_tool("train", config, "--resume", "--cfg-options", f"load_from={tmp_path}/work/iter_2.pth")
    assert len(loaded) == 12 and loaded[8:] == loaded[4:8]


def test_fine_tuning_resumes_itself_and_not_the_pretraining(tmp_path):
    run_tool("train", pretraining := tiny_config(SAUGE, tmp_path / "first", steps=3))
    start = dict(load_from=str(last_checkpoint(pretraining)))

    def steps_taken(folder, steps, name):
        config = tiny_config(SAUGE, tmp_path / folder, steps, **start)
        runner = run_tool("train", config.rename(config.with_name(name)), "--resume")
        return len(runner.message_hub.get_scalar("train/loss").data[0])

    assert steps_taken("tuned", 1, "tuned.py") == 1
    assert steps_taken("tuned", 2, "tuned.py") == 1
    assert steps_taken("moved", 4, pretraining.name) == 1
    # That run is finished by this config's measure, so there is nothing of it to resume.
    assert steps_taken("again", 2, pretraining.name) == 2


def test_resuming_a_finished_run_says_so(trained, tmp_path):
    config, checkpoint = trained
    shutil.copytree(checkpoint.parent, tmp_path / "copy")
    runner = run_tool("train", config, "--resume", "--work-dir", tmp_path / "copy")
    assert "WARNING - This run finished at step" in Path(runner.logger.log_file).read_text()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("save_best", ["Sm", ["Sm", "maxF"]])
@pytest.mark.parametrize("relocate", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_run_resumes_in_its_own_folder(relocate, save_best, tmp_path, monkeypatch):
    scores = iter([0.1, 0.2])
    monkeypatch.setattr("mmengine.evaluator.Evaluator.evaluate", lambda *_: dict.fromkeys(["Sm", "maxF"], next(scores)))
    options = {
        "default_hooks.checkpoint": dict(max_keep_ckpts=1, save_best=save_best, rule="greater"),
        "val_cfg": dict(type="ValLoop"),
        "val_evaluator": dict(type="MaskMetric"),
        "val_dataloader": dict(
            sampler=dict(type="DefaultSampler"), dataset=dict(type="MaskDataset", sets=["RGBD-sample"])
        ),
    }
    monkeypatch.setattr("mmengine.runner.ValLoop.run_iter", lambda *_: None)
    run_tool("train", config := tiny_config(BED_SAM2, tmp_path, steps=1, **options))
    relocate(tmp_path / "work", other := tmp_path / "other")
    original = contents(tmp_path / "work")

    runner = run_tool("train", other / config.name, "--resume", "--cfg-options", "train_cfg.max_epochs=2")
    assert len(runner.message_hub.get_scalar("train/loss").data[0]) == 2
    assert contents(tmp_path / "work") == original
    names = [save_best] if isinstance(save_best, str) else save_best
    assert {path.name for path in other.glob("*.pth")} == {"epoch_2.pth", *(f"best_{n}_epoch_2.pth" for n in names)}


def test_a_lost_last_checkpoint_is_one_line(tmp_path):
    config = tiny_config(SAUGE, tmp_path)
    (tmp_path / "work").mkdir()
    (tmp_path / "work/last_checkpoint").write_text(r"D:\runs\iter_7.pth")
    with pytest.raises(SystemExit, match=r"names iter_7\.pth, which is gone"):
        run_tool("train", config, "--resume")


def test_a_resumed_runs_config_tests_the_checkpoint_that_it_is_given(trained, tmp_path):
    config, checkpoint = trained
    changed = torch.load(checkpoint, weights_only=True)
    changed["state_dict"]["decode_head.conv_seg.bias"].fill_(3)
    torch.save(changed, tmp_path / "changed.pth")
    runner = run_tool("test", config, tmp_path / "changed.pth", "--cfg-options", "resume=True")
    assert runner.model.decode_head.conv_seg.bias.item() == 3
