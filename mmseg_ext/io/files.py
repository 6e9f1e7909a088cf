"""Where things are kept on disk, and writes that never leave half a file."""

import errno
import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


def data_root() -> Path:
    """The folder that holds the datasets."""
    return Path(os.environ.get("MMSEG_EXT_DATA") or "data").expanduser()


def cache_root() -> Path:
    """The folder for what can be computed again: frozen features and estimated depth."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "mmseg_ext"
    return Path(os.environ.get("MMSEG_EXT_CACHE") or default).expanduser()


def file_digest(*files: Path) -> str:
    """A name for the files' content."""
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:32]


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a hidden file name with the suffix of `path`, and move it there if the block succeeds.

    An error in writing it, such as a full disk, names `path`.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno in DISK_FULL or error.filename == str(partial):
            raise OSError(error.errno, os.strerror(error.errno or 0), str(path)) from None
        raise
    finally:
        partial.unlink(missing_ok=True)
