"""Handing over to the scripts that the installed MMSegmentation ships."""

import runpy
import sys
from pathlib import Path

import mmseg

from ..errors import InputError
from .distributed import allow_cpu_processes, leave_process_group
from .memory import keep_freed_memory


def run_stock_tool(name: str) -> None:
    """Run mmseg's `tools/<name>.py` on this process's arguments. Bad input ends it with one line."""
    allow_cpu_processes()
    keep_freed_memory()
    try:
        runpy.run_path(str(Path(mmseg.__file__).parent / ".mim" / "tools" / f"{name}.py"), run_name="__main__")
    except InputError as error:
        # A loader worker puts its traceback before the message.
        sys.exit(f"error: {str(error).strip().splitlines()[-1].removeprefix('mmseg_ext.errors.InputError: ')}")
    leave_process_group()
