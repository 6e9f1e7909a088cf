"""What `import mmseg_ext` costs after `import mmseg.models`, in fresh interpreters."""

import json
import statistics
import subprocess
import sys

PROGRAM = """
import json, time
start = time.perf_counter()
import mmseg.models
middle = time.perf_counter()
import mmseg_ext
print(json.dumps([middle - start, time.perf_counter() - middle]))
"""


def measure(repeats: int = 5) -> list[dict]:
    """One row of median seconds."""
    command = [sys.executable, "-c", PROGRAM]
    runs = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(repeats)]
    stock, plugin = (round(statistics.median(times), 3) for times in zip(*runs, strict=True))
    return [dict(mmseg_models_seconds=stock, plugin_extra_seconds=plugin)]
