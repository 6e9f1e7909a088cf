"""The code of docs/extending.md."""

import re

from mmseg_ext.apis import MaskInferencer
from tests.support import REPOSITORY, run_tool, scene, write


def test_the_pages_parts_train_and_predict(tmp_path, monkeypatch):
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", (REPOSITORY / "docs/extending.md").read_text(), re.S):
        (tmp_path / name).write_text(code.replace('"configs/', f'"{REPOSITORY.as_posix()}/configs/'))
    for seed in range(4):
        for suffix, pixels in zip((".jpg", "-truth.png"), scene(seed), strict=True):
            write(tmp_path / f"scans/{seed}{suffix}", pixels)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MMSEG_EXT_DATA", str(tmp_path))
    options = ["train_cfg.max_iters=1"]
    options += [f"{stage}_dataloader.num_workers=0" for stage in ("train", "val")]
    options += ["train_dataloader.persistent_workers=False"]
    runner = run_tool(
        "train", config := tmp_path / "my_config.py", "--work-dir", tmp_path / "run", "--cfg-options", *options
    )
    assert 0 < runner.message_hub.get_scalar("train/decode.loss_squared").current() < 2
    assert all(layer.lora_B.default.weight.any() for layer in runner.model.backbone.stages[1:])
    assert MaskInferencer(config, tmp_path / "run/iter_1.pth")(scene(0)[0]).probabilities.shape == (48, 64)
