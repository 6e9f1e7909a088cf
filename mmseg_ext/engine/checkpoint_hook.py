"""Checkpoints of plain data, written so that training can be killed at any moment."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import is_main_process
from mmengine.fileio import LocalBackend
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from ..errors import InputError
from ..io.files import atomic_path
from .resume_hook import in_folder


def _plain(value: Any) -> Any:
    """The value in the types that `torch.load(weights_only=True)` accepts."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, Mapping) and not isinstance(value, Counter):
        # Some schedulers save their own methods. Those built from the config on resuming have them already.
        return {_plain(key): _plain(item) for key, item in value.items() if not callable(item)}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    return value


def _write_whole(path: Path, write: Callable[[Path], Any]) -> None:
    try:
        with atomic_path(path) as hidden:
            write(hidden)
            # Older checkpoints are deleted next, so this one has to outlive a power cut.
            with hidden.open("rb+") as file:
                os.fsync(file.fileno())
    except OSError as error:
        raise InputError(
            f"Could not write {path} ({error.strerror}). Earlier checkpoints are whole: make room, "
            "and run again with --resume."
        ) from None


def _save_whole(save: Callable, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
    if is_main_process():
        _write_whole(Path(out_dir, filename), lambda hidden: save(out_dir, hidden.name, *args, **kwargs))


class _LateRemoval(LocalBackend):
    """MMEngine removes a checkpoint before it writes the one that replaces it."""

    def __init__(self) -> None:
        self.outdated: set[str] = set()

    def remove(self, filepath: str) -> None:
        self.outdated.add(filepath)


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """`CheckpointHook`, with all of its options, for a local folder.

    It writes the checkpoint, then `last_checkpoint`, each whole or not at all, and only then deletes older ones.
    """

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        if "://" in str(self.out_dir):
            raise InputError(f"{self.out_dir} is no local folder. Use CheckpointHook for remote storage.")
        self._adopt_recorded_paths(runner.message_hub.runtime_info)
        self.file_backend = _LateRemoval()
        runner.save_checkpoint = partial(_save_whole, partial(type(runner).save_checkpoint, runner))
        if is_main_process():
            for left_by_a_kill in Path(self.out_dir).glob(".*.partial.pth"):
                left_by_a_kill.unlink()

    def _adopt_recorded_paths(self, info: dict) -> None:
        """A resumed checkpoint names files in the folder that it was written to, which may be another run's."""
        for key in [key for key in info if key.startswith(("best_ckpt", "last_ckpt"))]:
            info[key] = str(in_folder(self.out_dir, info[key]))
            if not Path(info[key]).is_file():
                # Without its file, an earlier best score would leave this folder with no best checkpoint.
                del info[key]
                info.pop(key.replace("ckpt", "score", 1), None)
        if hasattr(self, "best_ckpt_path"):
            self.best_ckpt_path = info.get("best_ckpt")
        if hasattr(self, "best_ckpt_path_dict"):
            self.best_ckpt_path_dict = {name: info.get(f"best_ckpt_{name}") for name in self.key_indicators}

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        # The history of logged values is in the log, and is no plain data.
        hub = checkpoint["message_hub"]
        hub["log_scalars"] = {}
        hub["resumed_keys"] = dict.fromkeys(hub["runtime_info"], True)
        checkpoint.update({k: _plain(v) for k, v in checkpoint.items() if not k.endswith("state_dict")})

    def _save_checkpoint_with_step(self, runner: Runner, step: int, meta: dict) -> None:
        if self.max_keep_ckpts > 0 and step not in self.keep_ckpt_ids:
            if len(self.keep_ckpt_ids) == self.max_keep_ckpts:
                self.file_backend.remove(self._path(self.keep_ckpt_ids[0]))
            self.keep_ckpt_ids.append(step)
            runner.message_hub.update_info("keep_ckpt_ids", list(self.keep_ckpt_ids))
        self.last_ckpt = self._path(step)
        runner.message_hub.update_info("last_ckpt", self.last_ckpt)
        runner.save_checkpoint(
            self.out_dir,
            self.filename_tmpl.format(step),
            save_optimizer=self.save_optimizer,
            save_param_scheduler=self.save_param_scheduler,
            meta=meta,
            by_epoch=self.by_epoch,
            **self.args,
        )
        if is_main_process():
            _write_whole(Path(runner.work_dir, "last_checkpoint"), lambda to: to.write_text(self.last_ckpt))
        self._remove_outdated()

    def _save_best_checkpoint(self, runner: Runner, metrics: dict) -> None:
        super()._save_best_checkpoint(runner, metrics)
        self._remove_outdated()

    def _path(self, step: int) -> str:
        return str(Path(self.out_dir, self.filename_tmpl.format(step)))

    def _remove_outdated(self) -> None:
        while self.file_backend.outdated and is_main_process():
            Path(self.file_backend.outdated.pop()).unlink(missing_ok=True)
