"""Handing over to the scripts that the installed MMSegmentation ships."""

import logging
import runpy
import sys
from pathlib import Path
from unittest import mock

import mmseg
from mmengine.config import Config
from mmengine.logging import MMLogger
from mmengine.runner import Runner

from ..errors import InputError
from ..io.images import our_pixel_limit
from ..stack import import_stock_datasets
from .distributed import allow_cpu_processes, leave_process_group
from .memory import keep_freed_memory
from .runner import QuietRunner


class _ToolRunner(QuietRunner):
    @classmethod
    def from_cfg(cls, cfg: Config) -> Runner:
        """The config that a run saved names that run's folder, also in a copy of it. It means the one it lies in."""
        folder = Path(cfg.filename).parent
        chosen = any(word.startswith(("--wo", "work_dir=")) for word in sys.argv)
        if not chosen and (folder / "last_checkpoint").exists():
            cfg.work_dir = str(folder)
        return super().from_cfg(cfg)


class _ToRunnersLog(logging.Handler):
    """For the notes of our readers, which know no MMEngine."""

    def emit(self, record: logging.LogRecord) -> None:
        MMLogger.get_current_instance().handle(record)


def one_line(error: Exception) -> str:
    """A loader worker puts its traceback before the message."""
    return str(error).strip().splitlines()[-1].removeprefix("mmseg_ext.errors.InputError: ")


def run_stock_tool(name: str) -> None:
    """Run mmseg's `tools/<name>.py` on this process's arguments. Bad input or a full disk ends it with one line."""
    from . import cpu_amp, restricted_loading  # noqa: F401 (they hold for stock configs too)

    import_stock_datasets()
    allow_cpu_processes()
    keep_freed_memory()
    logger, handler = logging.getLogger("mmseg_ext"), _ToRunnersLog()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        # The stock test script ignores a config's `runner_type`.
        with mock.patch("mmengine.runner.Runner", _ToolRunner), our_pixel_limit():
            runpy.run_path(str(Path(mmseg.__file__).parent / ".mim" / "tools" / f"{name}.py"), run_name="__main__")
    except (InputError, OSError) as error:
        sys.exit(f"error: {one_line(error)}")
    finally:
        logger.removeHandler(handler)
    leave_process_group()
