"""List files, which name an image and its label on each line."""

import re
import unicodedata
from pathlib import Path

from ..errors import InputError
from .labels import EDGE_SUFFIXES
from .pairing import is_junk, name_some

# A path ends at its suffix, so it may hold spaces, and any separator or quotes may surround it.
_SEPARATORS = r"""\s,;|"'"""
_PATH = re.compile(
    rf"[^{_SEPARATORS}].*?(?:{'|'.join(map(re.escape, EDGE_SUFFIXES))})(?![^{_SEPARATORS}])", re.IGNORECASE
)


def read_pair_list(path: Path, root: Path) -> list[tuple[Path, list[Path]]]:
    """The pairs of a UTF-8 list file, whose paths start from `root`. Comments and later columns are ignored."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it again as UTF-8.") from None
    pairs = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        files = [_as_stored(root, name) for name in _PATH.findall(line.replace("\\", "/"))[:2]]
        if len(files) < 2:
            raise InputError(
                f"{path}, line {number}, is {line[:80]!r}: write an image's path, then its label's, in UTF-8."
            )
        if not is_junk(files[0].name):
            pairs.append((files[0], files[1:]))
    if not pairs:
        raise InputError(f"{path} lists nothing: write an image's path and its label's on each line.")
    if missing := [file for image, labels in pairs for file in (image, *labels) if not file.is_file()]:
        raise InputError(
            f"{path} lists {len(missing)} missing file(s): {name_some(missing)}. Mend the list or data_root."
        )
    return pairs


def _as_stored(root: Path, name: str) -> Path:
    """macOS spells accents with other code points, so a list and its files may differ in that."""
    if name.isascii():
        return root / name
    spellings = [root / unicodedata.normalize(form, name) for form in ("NFC", "NFD")]
    return next(filter(Path.is_file, spellings), root / name)
