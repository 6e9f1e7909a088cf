"""Saving a model's settings in its checkpoints, and holding a config to them."""

from pathlib import Path

from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from .settings import differences, refuse, settings_of


@HOOKS.register_module()
class CheckpointSettingsHook(Hook):
    """Refuses to test or resume under other settings than the checkpoint's, unless `--cfg-options` sets them."""

    def __init__(self) -> None:
        self._saved: dict | None = None

    def before_run(self, runner: Runner) -> None:
        # For configs that inherit this hook, and replace the `custom_imports` that came with it.
        from . import restricted_loading  # noqa: F401

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        if settings := settings_of(runner.cfg):
            checkpoint["meta"]["settings"] = settings

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        self._saved = checkpoint.get("meta", {}).get("settings")

    def before_train(self, runner: Runner) -> None:
        if runner.iter:
            self._check(runner.cfg)

    def before_test(self, runner: Runner) -> None:
        self._check(runner.cfg)

    def _check(self, config: Config) -> None:
        found = differences(self._saved, config)
        if found and config.filename and Path(config.filename).is_file():
            in_file = differences(self._saved, Config.fromfile(config.filename, import_custom_modules=False))
            found = [difference for difference in found if difference in in_file]
        refuse(found)
