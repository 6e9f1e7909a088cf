"""Which of the files and folders that a user names are inputs."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..io.formats import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from ..io.pairing import list_files, name_some
from ..io.stamps import origin_of, read_stamp

Report = Callable[[Path, Exception], None]
_LOGGER = logging.getLogger("mmseg_ext")


def find_inputs(
    named: Iterable[Path], out: Path, report: Report, others: Iterable[Path] = ()
) -> tuple[dict[Path, Path], list[Path]]:
    """Each picture and video, once, with the folder it was found in; and the folders' files of other formats.

    Earlier outputs are left out, unless they are named for their own sake. `others` are not taken from folders.
    What is missing or empty is reported.
    """

    def list_folder(folder: Path) -> list[Path]:
        files = list_files(folder, ("",), recursive=True)
        skipped.update(file for file in files if not _is_readable(file) and not stamp_of(file))
        files = [file for file in files if _is_readable(file) and not (excluded and origin_of(file) in excluded)]
        if not files:
            raise InputError(f"{folder} holds no pictures or videos: name a folder that does.")
        listed.update(files)
        if originals := [file for file in files if not stamp_of(file)]:
            return originals
        # A folder of nothing but outputs, such as cut-outs, is named for them.
        return [file for file in files if not (_is_within(out, folder) and _is_within(file, out))]

    def is_made_of_an_input(file: Path) -> bool:
        stamp = stamp_of(file)
        return stamp is not None and stamp.origin in origins and stamp.origin != origin_of(file)

    stamp_of, excluded = cache(read_stamp), set(map(origin_of, others))
    listed, skipped, found = set[Path](), set[Path](), dict[Path, tuple[Path, Path]]()
    for given in named:
        try:
            if not given.exists():
                raise InputError(f"{given} does not exist: check the path.")
            root, files = (given, list_folder(given)) if given.is_dir() else (given.parent, [given])
        except (InputError, OSError) as error:
            report(given, error)
            continue
        listed.update(files)
        for file in files:
            found.setdefault(file.parent.resolve() / file.name, (file, root))
    # A shell's `photos/*` names the outputs too, once they are there.
    origins = {origin_of(file) for file, _ in found.values()}
    inputs = {file: root for file, root in found.values() if not is_made_of_an_input(file)}
    earlier = sorted(file for file in listed - inputs.keys() if stamp_of(file))
    if earlier and not inputs:
        report(earlier[0], InputError("It is an earlier output in the output folder: choose another output folder."))
    _log(sorted(skipped), earlier if inputs else [])
    return inputs, sorted(skipped)


def _is_readable(file: Path) -> bool:
    return file.suffix.lower() in (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES)


def _is_within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _log(skipped: Sequence[Path], earlier: Sequence[Path]) -> None:
    if skipped:
        suffixes = Counter(file.suffix.lower() or "without a suffix" for file in skipped)
        counts = name_some([f"{count} {suffix}" for suffix, count in suffixes.most_common()])
        _LOGGER.warning(f"Skipped {len(skipped)} file(s) in no supported picture or video format: {counts}.")
    if earlier:
        _LOGGER.info(f"Left out {len(earlier)} earlier output(s), such as {earlier[0]}. To use them, name them alone.")
