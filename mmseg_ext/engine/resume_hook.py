"""Making `--resume` go on from the right checkpoint, without delay."""

from itertools import chain, islice, repeat
from pathlib import Path

from mmengine.dataset import InfiniteSampler
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.runner.checkpoint import CheckpointLoader
from mmseg.registry import HOOKS

from . import schedulers  # noqa: F401


@HOOKS.register_module()
class ResumeHook(Hook):
    def before_run(self, runner: Runner) -> None:
        """MMEngine resumes from `load_from` where there is one, which would restart a fine-tuning run."""
        work_dir = Path(runner.work_dir).resolve()
        if not (runner._resume and runner._load_from) or Path(runner._load_from).resolve().parent == work_dir:
            return
        if (work_dir / "last_checkpoint").exists():
            runner._load_from = None
        else:
            meta = CheckpointLoader.load_checkpoint(runner._load_from, "cpu").get("meta", {})
            runner._resume = _config_name(meta.get("experiment_name", "")) == _config_name(runner.experiment_name)

    def before_train(self, runner: Runner) -> None:
        """Upstream MMEngine loads every batch that was already trained on. Skip their indices instead."""
        loop = runner.train_loop
        batches = getattr(loop, "dataloader_iterator", None)
        if not runner.iter or batches is None or hasattr(batches, "skip_iter"):
            return
        loader = loop.dataloader
        if isinstance(loader.sampler, InfiniteSampler):
            seen = runner.iter * loader.batch_size
            loader.sampler.indices = islice(loader.sampler._indices_of_rank(), seen, None)
        loop.dataloader_iterator = chain(repeat(None, runner.iter), type(batches)(loader))


def _config_name(experiment_name: str) -> str:
    """MMEngine names an experiment CONFIG_DATE_TIME."""
    return experiment_name.rsplit("_", 2)[0]
