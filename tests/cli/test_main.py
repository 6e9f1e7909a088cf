import subprocess
import sys

import numpy as np
import pytest

from tests.support import REPOSITORY, write

PROGRAM = """
import contextlib, sys
from mmseg_ext.cli.main import main

maps, out = sys.argv[1:]
with contextlib.suppress(SystemExit):
    main(["--help"])
assert "numpy" not in sys.modules
scores = [["score", task, maps, maps] for task in ("edges", "masks", "mattes")]
for command in (["models"], *scores, ["compare", "edges", maps, maps, "-o", out]):
    assert main(command) == 0
print(sorted({"torch", "mmseg", "mmengine", "mmcv"} & set(sys.modules)))
"""


@pytest.mark.slow
def test_commands_without_a_model_import_no_framework(tmp_path):
    write(tmp_path / "maps/a.png", np.eye(20, dtype=np.uint8) * 255)
    command = [sys.executable, "-c", PROGRAM, tmp_path / "maps", tmp_path / "out"]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.stdout.endswith("\n[]\n"), done.stderr
