"""Making `--resume` go on from the right checkpoint, without delay."""

from itertools import chain, islice, repeat
from pathlib import Path, PureWindowsPath

from mmengine.dataset import InfiniteSampler
from mmengine.hooks import Hook
from mmengine.runner import BaseLoop, EpochBasedTrainLoop, Runner
from mmengine.runner.checkpoint import CheckpointLoader
from mmseg.registry import HOOKS

from ..errors import InputError
from ..io.files import StrPath


def in_folder(folder: StrPath, recorded: str) -> Path:
    """The file of the same name in `folder`, for a path that was recorded elsewhere, perhaps on another system."""
    return Path(folder, PureWindowsPath(recorded).name)


def last_checkpoint(work_dir: StrPath) -> Path | None:
    """MMEngine records an absolute path, which is another run's once the folder has been copied or moved."""
    pointer = Path(work_dir, "last_checkpoint")
    if not pointer.exists():
        return None
    recorded = pointer.read_text().strip()
    # The second is for a checkpoint hook with an `out_dir`.
    for path in (own := in_folder(work_dir, recorded), Path(recorded)):
        if path.is_file():
            return path
    raise InputError(f"{pointer} names {own.name}, which is gone: put it back, or delete {pointer} to start afresh.")


@HOOKS.register_module()
class ResumeHook(Hook):
    def before_run(self, runner: Runner) -> None:
        """MMEngine resumes from `load_from` where there is one, which would restart a fine-tuning run."""
        # The config that a resumed run saves says `resume = True` to a test too.
        runner._resume = runner._resume and isinstance(runner._train_loop, BaseLoop)
        if not runner._resume:
            return
        given = runner._load_from
        meta = CheckpointLoader.load_checkpoint(given, "cpu", "silent").get("meta", {}) if _is_own(runner) else {}
        if "iter" in meta:
            return
        if last := last_checkpoint(runner.work_dir):
            runner._load_from = str(last)
            return
        meta = CheckpointLoader.load_checkpoint(given, "cpu", "silent").get("meta", {}) if given else {}
        same_config = _config_name(meta.get("experiment_name", "")) == _config_name(runner.experiment_name)
        runner._resume = same_config and "iter" in meta
        if runner._resume and _is_finished(runner, meta["epoch"], meta["iter"]):
            runner.logger.warning(f"{given} is of a finished run, so training starts at step 0 with its weights.")
            runner._resume = False

    def before_train(self, runner: Runner) -> None:
        if runner.iter and _is_finished(runner, runner.epoch, runner.iter):
            runner.logger.warning(
                f"This run finished at step {runner.iter}, so nothing is trained. Make its schedule longer to go on."
            )
        _skip_trained_batches(runner)


def _is_own(runner: Runner) -> bool:
    return bool(runner._load_from) and Path(runner._load_from).resolve().parent == Path(runner.work_dir).resolve()


def _is_finished(runner: Runner, epoch: int, step: int) -> bool:
    by_epoch = isinstance(runner.train_loop, EpochBasedTrainLoop)
    return epoch >= runner.max_epochs if by_epoch else step >= runner.max_iters


def _skip_trained_batches(runner: Runner) -> None:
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
