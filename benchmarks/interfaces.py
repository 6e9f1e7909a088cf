"""The shipped models through each interface, start-up included where a user waits for it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

from benchmarks.timing import Cost, Work, measure
from mmseg_ext.apis import EdgeInferencer, MaskInferencer
from mmseg_ext.apis.zoo import CONFIGS, ZOO

TOOLS = CONFIGS.parent / "tools"
INFERENCERS = {"edges": EdgeInferencer, "mask": MaskInferencer}


def _photo(width: int, height: int) -> Image.Image:
    return Image.fromarray(data.coffee()).resize((width, height), Image.BICUBIC)


def _command(*arguments: object) -> Cost:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise RuntimeError(log.read())
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)


def _python(name: str, size: tuple[int, int], device: str) -> Work:
    inferencer, photo = INFERENCERS[ZOO[name].task](name, device=device), _photo(*size)
    return lambda: inferencer(photo).to_image()


def _onnx(path: Path, device: str) -> Work:
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    _, height, width, _ = session.get_inputs()[0].shape
    return partial(session.run, None, {"images": np.array(_photo(width, height))[None]})


def _costs(name: str, folder: Path, device: str) -> Iterator[tuple[str, Cost]]:
    task, config = ZOO[name].task, CONFIGS / ZOO[name].config
    for size in ((481, 321), (1521, 1015), (6000, 4000)):
        yield f"Python, {size[0]} x {size[1]}", measure(partial(_python, name, size), device)

    command = ("-m", "mmseg_ext", task, "--model", name, "--overwrite", "-o", folder / "out")
    for count in (1, 10, 100):
        _photo(481, 321).save(folder / "photo.jpg")
        (photos := folder / f"{name}-{count}").mkdir()
        for index in range(count):
            os.link(folder / "photo.jpg", photos / f"{index}.jpg")
        yield f"Command, {count} of 481 x 321", _command(*command, photos)
    _photo(6000, 4000).save(folder / "large.jpg")
    cutout = ["--cutout"] * (task == "mask")
    yield " ".join(["Command, 6000 x 4000", *cutout]), _command(*command, folder / "large.jpg", *cutout)

    _command("-m", "mmseg_ext", "export", "--model", name, "-o", folder / "model.onnx")
    yield "ONNX Runtime, one image", measure(partial(_onnx, folder / "model.onnx"), "cpu")

    options = ("--work-dir", folder / "work", "--cfg-options")
    loader = "test_dataloader.dataset"
    # Training images, which leaves the test sets for final figures.
    images = (f"{loader}.indices=50", f"{loader}.splits=[train]" if task == "edges" else f"{loader}.sets=DUTS-TR")
    yield "`tools/test.py`, 50 images", _command(TOOLS / "test.py", config, f"mmseg-ext://{name}", *options, *images)


def rows(device: str) -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("edges", "salient-rgb"):
            for work, cost in _costs(name, Path(folder), device):
                yield dict(work=f"`{name}`: {work}", ours_s=cost.seconds, ours_gb=cost.gigabytes)
        cost = measure(partial(_python, "edges-large", (481, 321)), device)
        yield dict(work="`edges-large`: Python, 481 x 321", ours_s=cost.seconds, ours_gb=cost.gigabytes)
        os.environ["MMSEG_EXT_CACHE"] = folder
        options = ("--work-dir", f"{folder}/work", "--cfg-options", "train_dataloader.dataset.indices=5")
        config = CONFIGS / "sauge/sauge_hierat_bsds_cpu.py"
        cost = _command(TOOLS / "train.py", config, *options, "train_cfg.max_iters=100")
        yield dict(work="`tools/train.py`, 100 steps on frozen Hiera-T", ours_s=cost.seconds, ours_gb=cost.gigabytes)
