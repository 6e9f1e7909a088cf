from mmseg_ext.datasets.transforms.loading import LoadImage
from tests.support import SAUGE, last_checkpoint, run_tool, tiny_config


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
