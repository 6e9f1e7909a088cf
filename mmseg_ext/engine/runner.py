"""MMEngine's runner as our tools and commands use it: it trains and tests alike, and prints less."""

import logging
import re
from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.logging import MMLogger
from mmengine.runner import Runner
from prettytable import PrettyTable

from ..io.files import atomic_path

_PROGRESS = re.compile(r"(Iter|Epoch)\(\w+\).* eta: |resumed epoch")
# MMEngine warns of its own calls.
_NOT_THE_USERS_CONCERN = re.compile(r'"FileClient" will be|"HardDiskBackend" is the alias|The prefix is not set')


class _ConsoleFilter(logging.Filter):
    """Passes warnings, progress, and the metrics' tables. The log file has everything."""

    running = showed_table = False

    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if record.levelno >= logging.WARNING:
            return not _NOT_THE_USERS_CONCERN.match(message)
        # Before the run, the messages of several lines are the environment, the config and the hooks.
        is_table = self.running and "\n" in message.strip()
        self.showed_table |= is_table
        return is_table or bool(_PROGRESS.match(message))


def _raise_again(record: logging.LogRecord) -> None:
    """On a full disk, `logging` would print a traceback for each message and go on."""
    raise


class QuietRunner(Runner):
    """With `log_level="DEBUG"` it prints everything, as the stock runner does."""

    def build_logger(self, log_level: int | str = "INFO", *args: Any, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(log_level, *args, **kwargs)
        self._console = _ConsoleFilter()
        for handler in logger.handlers:
            if isinstance(handler, logging.FileHandler):
                handler.handleError = _raise_again  # type: ignore[method-assign]
            elif handler.level > logging.DEBUG:
                # Runs of one name that start within a second share a logger.
                handler.filters = [*(f for f in handler.filters if not isinstance(f, _ConsoleFilter)), self._console]
        return logger

    @master_only
    def dump_config(self) -> None:
        """Whole or not at all, and never over the file that the run was started from."""
        target = Path(self.work_dir, Path(self.cfg.filename or f"{self.timestamp}.py").name)
        if not (target.exists() and self.cfg.filename and target.samefile(self.cfg.filename)):
            with atomic_path(target) as partial:
                self.cfg.dump(partial)

    def train(self) -> Any:
        self._start()
        model = super().train()
        info = self.message_hub.runtime_info
        rows = {"steps": self.iter, "last checkpoint": info.get("last_ckpt")}
        rows |= {key.replace("ckpt", "checkpoint").replace("_", " "): info[key] for key in info if key[:5] == "best_"}
        self._print_table("Training", rows)
        return model

    def test(self) -> dict:
        self._start()
        scores = super().test()
        if not self._console.showed_table:
            self._print_table("Score", scores)
        return scores

    def _start(self) -> None:
        self._console.running = True
        if self.rank == 0:
            print(f"The full log is {self.logger.log_file}", flush=True)

    @master_only
    def _print_table(self, heading: str, rows: dict[str, Any]) -> None:
        table = PrettyTable([heading, "Value"], align="l", float_format=".4")
        table.add_rows([[name, value] for name, value in rows.items() if value is not None])
        print(table)
