"""What the shipped models' commands cost, start-up included, on one small photo, on a folder and on large photos."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.interfaces import LARGE, SMALL, saved_photos, time_command

HUGE = (12240, 8160)
COMMANDS = (
    "edges --model edges-nano",
    "edges --lines",
    "edges --format svg --granularity 1",
    "mask --cutout",
    "mask --model salient-rgb --background blur --format jpg",
    "mask --model salient-rgb --cutout --point 240,100",
)


def rows(device: str, only: str = "") -> Iterator[dict]:
    """`only` keeps the commands that hold that text."""
    with tempfile.TemporaryDirectory() as name:
        inputs = {
            f"1 of {width} x {height}": saved_photos(Path(name), (width, height), 1) / "0.jpg"
            for width, height in (SMALL, LARGE, HUGE)
        } | {f"20 of {SMALL[0]} x {SMALL[1]}": saved_photos(Path(name), SMALL, 20)}
        for command in [command for command in COMMANDS if only in command]:
            row = dict.fromkeys(["command", *inputs], "") | dict(command=f"`{command}`")
            for title, source in inputs.items():
                # A point belongs to one picture.
                if source.is_file() or "--point" not in command:
                    options = ("--device", device, "-o", tempfile.mkdtemp(dir=name))
                    cost = time_command("-m", "mmseg_ext", *command.split(), source, *options)
                    row[title] = f"{cost.seconds:.1f} s, {cost.gigabytes:.1f} GB"
            yield row
