"""Fine-tuning from start to end: plan, train, publish and report."""

import logging
import re
import time
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config
from mmengine.device import get_device

from ...engine.runner import QuietRunner
from ...errors import InputError
from ...io.checkpoints import SHIPPED_PREFIX, publish_checkpoint
from ...io.files import StrPath, atomic_path
from ...io.images import write_image
from ...shipped import FINETUNING_DEFAULTS
from ..zoo import TrainedModel, find_model, is_checkpoint, task_of
from .config import make_config, save_config, set_length
from .data import each_note_once, sample_of, split_data, survey
from .recipes import edge_recipe, mask_recipe
from .report import Report, Scorer

DEFAULT_MINUTES = 10
# What a validation may work through for each minute of the run, on a CPU and on a GPU.
_VAL_PIXELS_A_MINUTE = (4e5, 4e6)
_VAL_IMAGES = (2, 200)
# About what a shipped model works through for an image.
_SHIPPED_PIXELS = 512**2

logger = logging.getLogger("mmseg_ext")


def finetune(
    task: str,
    data: StrPath,
    out: StrPath,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    model: StrPath | None = None,
    weights: StrPath | None = None,
    val: StrPath | None = None,
    test: StrPath | None = None,
    **labels: Any,
) -> Report:
    """Fine-tune a model on labelled images, into the folder `out`. The same call again goes on where it stopped.

    Args:
        task: "mask" or "edges".
        data, val, test: Folders or annotation files. Without `val`, some of `data` is held out.
        minutes, steps: The time for the whole job, by default ten minutes, or else the number of training steps.
        model, weights: As for the inferencers; by default the task's shipped model.
        labels: The datasets' `classes`, `label_values` and `unlabelled`.
    """
    started, folder = time.monotonic(), Path(out).expanduser().resolve()
    if task not in ("mask", "edges"):
        raise InputError(f"The task must be 'mask' or 'edges', not {task!r}.")
    if (minutes, steps).count(None) == 0 or not all(0 < n < np.inf for n in (minutes, steps) if n is not None):
        raise InputError("Give either minutes or steps, as a number above zero.")
    places = dict(data=data, val=val, test=test)
    job = dict(task=task, **{key: _existing(path) for key, path in places.items()}, labels=labels)
    job |= dict(model=_source(model), weights=_source(weights))
    config = _earlier_run(folder, job)
    start = _first_model(config.finetune if config else job)
    with each_note_once():
        config = config or _plan(job, start, minutes or DEFAULT_MINUTES)
        scorer, scoring_started = Scorer(task, start), time.monotonic()
        before = scorer.score(config.test_dataloader.dataset, "Before")
    del start, scorer
    # Scoring the result will take as long again, or longer if it is done in windows.
    scoring = (time.monotonic() - scoring_started) * max(config.finetune.pixels / _SHIPPED_PIXELS, 1)
    _fit_length(config, minutes, steps, overhead=(time.monotonic() - started + 1.5 * scoring) / 60)
    steps = _train(config, folder)
    return _report(config, folder, steps, before.overall)


def _existing(path: StrPath | None) -> str | None:
    if path is not None and not Path(path).expanduser().exists():
        raise InputError(f"{path} does not exist: name a folder of labelled images, or an annotation file.")
    return None if path is None else str(Path(path).expanduser().resolve())


def _source(name: StrPath | None) -> str | None:
    """A file's absolute path, or a name or address as it is."""
    return None if name is None else _existing(name) if Path(name).expanduser().is_file() else str(name)


def _earlier_run(folder: Path, job: dict) -> Config | None:
    path = folder / "config.py"
    # A stranger's config.py must not be run just to find that out.
    if not (path.is_file() and re.search(rb"^finetune ?= ?dict\(", path.read_bytes(), re.MULTILINE)):
        if folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder} holds other files than a fine-tuning run's: choose a new or empty folder.")
        return None
    config = Config.fromfile(path)
    for key, given in job.items():
        # Leaving the model out means the run's own, even if the default has changed since.
        if config.finetune[key] != given and not (key == "model" and given is None):
            raise InputError(
                f"{folder} holds a run whose {key} is {config.finetune[key]}, not {given}: "
                "repeat its options to go on, or choose another folder."
            )
    return config


def _first_model(job: dict) -> TrainedModel:
    job["model"] = job["model"] or (None if job["weights"] else FINETUNING_DEFAULTS[job["task"]])
    start = find_model(job["model"], job["weights"])
    if task_of(start.config) != job["task"]:
        raise InputError(f"{start.name} is no model for `{job['task']}`: choose one that is.")
    return start


def _plan(job: dict, start: TrainedModel, minutes: float) -> Config:
    task, gpu = job["task"], get_device() != "cpu"
    splits = split_data(task, job["data"], job["val"], job["test"], job["labels"])
    recipe = (mask_recipe if task == "mask" else edge_recipe)(start.config, survey(splits.train, task), gpu)
    count = int(np.clip(_VAL_PIXELS_A_MINUTE[gpu] * minutes / recipe.pixels, *_VAL_IMAGES))
    config = make_config(task, recipe, splits, sample_of(splits.val, task, count), gpu)
    config.load_from = job["weights"] or (
        job["model"] if is_checkpoint(job["model"]) else SHIPPED_PREFIX + job["model"]
    )
    config.finetune = dict(job, tested=splits.test is not None, pixels=round(recipe.pixels))
    logger.info(f"Fine-tuning {start.name} on {len(splits.train.infos)} images, for {recipe.summary}.")
    return config


def _fit_length(config: Config, minutes: float | None, steps: int | None, overhead: float) -> None:
    """An earlier run keeps its length, unless another is asked for."""
    record = config.finetune
    if steps:
        set_length(config, steps=steps)
        record.pop("minutes", None)
    elif "train_cfg" not in config or minutes not in (None, record.get("minutes")):
        record.minutes = minutes or DEFAULT_MINUTES
        set_length(config, minutes=round(max(record.minutes - overhead, record.minutes / 2), 3))


def _train(config: Config, folder: Path) -> int:
    """Returns the number of steps, which the config then states, so that it trains the same model again."""
    config.work_dir, path = str(folder), folder / "config.py"
    save_config(config, path)
    resuming = Config.fromfile(path)
    resuming.resume = True
    runner = QuietRunner.from_cfg(resuming)
    runner.train()
    if "train/loss" not in runner.message_hub.log_scalars:
        # The run may have been stopped between its last step and that step's validation.
        runner.val_loop.run()
    set_length(config, steps=runner.iter)
    save_config(config, path)
    publish_checkpoint(runner.message_hub.get_info("best_ckpt"), folder / "model.safetensors")
    return runner.iter


def _report(config: Config, folder: Path, steps: int, before: dict[str, float]) -> Report:
    """Scores the published file, as its user will run it."""
    task, tested, held_out = config.finetune.task, config.finetune.tested, config.test_dataloader.dataset
    scorer = Scorer(task, find_model(None, folder / "model.safetensors"))
    after = scorer.score(held_out, "After")
    validation = scorer.score(config.val_dataloader.dataset, "Threshold") if tested else after
    report = Report(task, folder, steps, len(after.images), tested, before, after.overall, validation.overall)
    write_image(folder / "worst.png", scorer.worst_cases(held_out, after, report.threshold))
    with atomic_path(folder / "report.txt") as partial:
        partial.write_text(f"{report}\n", "utf-8")
    return report
