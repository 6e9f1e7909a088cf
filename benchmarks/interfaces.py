"""Each model through each interface beside its baseline, start-up included where a user waits for it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import torch
from mmengine import Config
from mmengine.registry import init_default_scope
from mmseg.registry import MODELS
from PIL import Image
from skimage import data

from benchmarks.baselines import make_plain
from benchmarks.timing import Cost, Work, in_own_process, measure
from mmseg_ext.apis import EdgeInferencer, MaskInferencer
from mmseg_ext.apis.zoo import CONFIGS, ZOO, read_config

REPOSITORY = CONFIGS.parent
INFERENCERS = {"edges": EdgeInferencer, "mask": MaskInferencer}
SMALL, TENFOLD, LARGE = (481, 321), (1521, 1015), (6000, 4000)


class Subject(NamedTuple):
    """`model` is a shipped one, or a config that is timed untrained."""

    model: str
    task: str
    images: tuple[int, ...]
    recipe: str
    steps: int
    exports: bool = True


SUBJECTS = {
    "`edges`": Subject("edges", "edges", (1, 10, 100), "sauge/sauge_hierat_bsds_cpu.py", 50),
    "`salient-rgb`": Subject("salient-rgb", "mask", (1, 10, 100), "bed_sam2/rgb_hierat_duts.py", 10),
    "SAUGE ViT-B": Subject("sauge/sauge_vitb_bsds.py", "edges", (4,), "sauge/sauge_vitb_bsds_short.py", 6, False),
    "BED-SAM2": Subject("bed_sam2/bed_sam2_hieral_duts.py", "mask", (10,), "bed_sam2/bed_sam2_hieral_duts.py", 4),
}


def photo_of(width: int, height: int) -> Image.Image:
    return Image.fromarray(data.coffee()).resize((width, height), Image.BICUBIC)


def saved_photos(folder: Path, size: tuple[int, int], count: int) -> Path:
    photos = Path(tempfile.mkdtemp(dir=folder))
    photo_of(*size).save(photos / "0.jpg")
    for index in range(1, count):
        os.link(photos / "0.jpg", photos / f"{index}.jpg")
    return photos


def time_command(*arguments: object) -> Cost:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise RuntimeError(log.read())
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)


def _python(task: str, config: Path, weights: str, size: tuple[int, int], device: str) -> Work:
    inferencer, photo = INFERENCERS[task](config, weights, device), photo_of(*size)
    return lambda: inferencer(photo).to_image()


def _onnx(path: Path, device: str) -> Work:
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return partial(session.run, None, {"images": np.array(photo_of(*SMALL))[None]})


def _read(model: str | Path) -> Config:
    with redirect_stdout(None):  # MMEngine announces each environment variable.
        return read_config(model)


def _write_config(config: Config, plain: bool, path: Path) -> Path:
    if plain:
        make_plain(config)
    config.dump(path)
    return path


def _save_untrained(config: Path, path: str) -> None:
    init_default_scope("mmseg")
    torch.save(dict(state_dict=MODELS.build(_read(config).model).state_dict(), meta={}), path)


def _train(subject: Subject, plain: bool, folder: Path) -> Cost:
    """From a cold cache. The images are few, so that views repeat as they do over a whole run."""
    config = _read(subject.recipe)
    config.train_dataloader.update(batch_size=1 if subject.task == "edges" else 2, sampler=dict(type="InfiniteSampler"))
    config.train_dataloader.dataset.indices = max(1, subject.steps // 10)
    config.train_cfg = dict(type="IterBasedTrainLoop", max_iters=subject.steps)
    config.param_scheduler = config.val_cfg = config.val_dataloader = config.val_evaluator = None
    config.default_hooks.checkpoint.update(by_epoch=False, interval=subject.steps)
    config.log_processor.by_epoch = False
    recipe = _write_config(config, plain, folder / "recipe.py")
    return time_command(REPOSITORY / "tools/train.py", recipe, "--work-dir", folder / "work")


def _costs(subject: Subject, plain: bool, folder: Path, device: str) -> Iterator[tuple[str, Cost]]:
    config = _write_config(_read(subject.model), plain, folder / "model.py")
    weights = f"mmseg-ext://{subject.model}"
    if subject.model not in ZOO:
        in_own_process(_save_untrained, config, weights := str(folder / "untrained.pth"))
    model = ("--config", config, "--checkpoint", weights)

    in_python = {}
    for size in (SMALL, TENFOLD, LARGE):
        in_python[size] = measure(partial(_python, subject.task, config, weights, size), device)
        yield f"Python, {size[0]} x {size[1]}", in_python[size]

    command = ("-m", "mmseg_ext", subject.task, *model, "--device", device, "--overwrite", "-o", folder / "out")
    for count in subject.images:
        yield f"Command, {count} of {SMALL[0]} x {SMALL[1]}", time_command(*command, saved_photos(folder, SMALL, count))
    cutout = ["--cutout"] * (subject.task == "mask" and subject.model in ZOO)
    title = " ".join([f"Command, {LARGE[0]} x {LARGE[1]}", *cutout])
    yield title, time_command(*command, saved_photos(folder, LARGE, 1), *cutout)

    if subject.exports and plain:
        yield "ONNX Runtime, one image", in_python[SMALL]
    elif subject.exports:
        time_command("-m", "mmseg_ext", "export", *model, "-o", folder / "model.onnx")
        yield "ONNX Runtime, one image", measure(partial(_onnx, folder / "model.onnx"), "cpu")

    # Training images, which leaves the test sets for final figures.
    count, source = min(50, subject.images[-1]), "splits=[train]" if subject.task == "edges" else "sets=DUTS-TR"
    options = [f"test_dataloader.dataset.{option}" for option in (source, f"indices={count}")]
    test = (REPOSITORY / "tools/test.py", config, weights, "--work-dir", folder / "work", "--cfg-options", *options)
    yield f"`tools/test.py`, {count} images", time_command(*test)
    yield f"`tools/train.py`, {subject.steps} steps", _train(subject, plain, folder)


def rows(device: str, only: str = "") -> Iterator[dict]:
    """`only` keeps the models whose title holds that text."""
    for title, subject in SUBJECTS.items():
        if only not in title:
            continue
        with (
            tempfile.TemporaryDirectory() as theirs,
            tempfile.TemporaryDirectory() as ours,
            # BED-SAM2 goes without its fourth channel, which would need a depth model.
            mock.patch.dict(os.environ, MMSEG_EXT_CACHE=ours, BED_CHANNEL="none", PYTHONPATH=str(REPOSITORY)),
        ):
            # In turns, since a shared machine's pace drifts.
            sides = _costs(subject, True, Path(theirs), device), _costs(subject, False, Path(ours), device)
            for (work, baseline), (_, cost) in zip(*sides, strict=True):
                yield dict(work=f"{title}: {work}", **cost.beside(baseline))
