"""The package as users get it: built from a git URL, and run outside the checkout."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from mmseg_ext.apis import EdgeInferencer
from mmseg_ext.io.checkpoints import publish_checkpoint
from tests.support import REPOSITORY
from tests.tiny_models import names, photo, pixels, tiny_model


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_wheel_from_a_git_url_holds_the_configs_and_weights_and_runs_anywhere(tmp_path):
    clone, site, home = (tmp_path / name for name in ("clone", "site", "home"))
    for folder in ("mmseg_ext", "configs"):
        shutil.copytree(REPOSITORY / folder, clone / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "setup.py", "README.md", ".gitignore"):
        if (REPOSITORY / file).exists():
            shutil.copy(REPOSITORY / file, clone)
    # A tiny model takes the default's place, so that no backbone is downloaded.
    config, checkpoint = tiny_model("edges")
    shutil.copy(config, clone / "configs/sauge/sauge_hierat_bsds.py")
    publish_checkpoint(checkpoint, weights := clone / "mmseg_ext/weights/edges.safetensors")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for action in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        run(*git, *action, cwd=clone)

    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
    run(*pip, "wheel", "--no-deps", "--no-index", "--no-build-isolation", f"git+{clone.as_uri()}", cwd=tmp_path)
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", "--target", site, *tmp_path.glob("*.whl"))
    assert names(site / "mmseg_ext/configs") == names(clone / "configs")
    assert names(site / "mmseg_ext/weights") == names(clone / "mmseg_ext/weights")

    source = photo(home / "cat.jpg")
    environment = {**os.environ, "PYTHONPATH": str(site)}
    done = run(site / "bin/mmseg-ext", "edges", "cat.jpg", "-o", "out", cwd=home, env=environment)
    assert done.stdout == "1 written to out\n"
    np.testing.assert_array_equal(pixels(home / "out/cat.png"), EdgeInferencer(config, weights)(source).to_image())
