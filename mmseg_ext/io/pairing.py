"""Finding files, and pairing them by stem."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from .files import StrPath
from .images import open_image, orientation, upright_size
from .mat import is_mat, read_mat_labels

_ANNOTATOR = re.compile(r"(.+)[._-]\d+")


def is_junk(name: str) -> bool:
    """Whether a file or folder is hidden, or left behind by an operating system."""
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini", "@eadir")


def list_files(folder: StrPath, suffixes: Iterable[str], recursive: bool = False) -> list[Path]:
    """The sorted files with one of these lower-case suffixes, in any case. May be empty."""
    folder, endings = Path(folder), tuple(suffixes)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder: check the path.")
    return [file for file in _walk(folder, recursive) if file.name.lower().endswith(endings)]


def _walk(folder: Path, recursive: bool, ancestors: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links are followed, but for those to a folder that holds the one they lie in."""
    here = folder.resolve()
    if any(ancestor.is_relative_to(here) for ancestor in ancestors):
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_junk(entry.name):
            continue
        path = folder / entry.name
        # DirEntry raises on a link to itself, which is to be reported as an unreadable file.
        if not (path.is_dir() if entry.is_symlink() else entry.is_dir()):
            yield path
        elif recursive:
            yield from _walk(path, recursive, (*ancestors, here))


def without_noncam(files: Iterable[Path]) -> list[Path]:
    """COD10K is trained and scored without its pictures that show no camouflaged object."""
    return [file for file in files if not file.name.startswith("COD10K-NonCAM")]


def require_files(folder: StrPath, suffixes: Sequence[str], recursive: bool = False) -> list[Path]:
    """`list_files`, for a folder that must not be empty."""
    files = list_files(folder, suffixes, recursive)
    if not files:
        raise InputError(f"{folder} holds no {', '.join(suffixes)} files: name the folder that does.")
    return files


def stem_key(path: StrPath) -> str:
    """A file's stem, in the form that Windows, macOS and Linux copies of it share."""
    return unicodedata.normalize("NFC", Path(path).stem).casefold()


def name_some(items: Sequence[object], limit: int = 5) -> str:
    """The first few items, for a message of one line."""
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + more


def pair_by_stem(
    files: Sequence[Path],
    partners: Sequence[Path],
    *,
    kinds: tuple[str, str] = ("image", "label"),
    several: bool = False,
    tags: Sequence[str] = (),
    allow_unpaired_files: bool = False,
    allow_unpaired_partners: bool = True,
) -> list[tuple[Path, list[Path]]]:
    """Each of `files`, in order, with the `partners` of its stem: exactly one unless `several`.

    Args:
        kinds: What messages call a file and a partner.
        several: Also gather `<stem>.<k>`, `<stem>_<k>`, `<stem>-<k>` and one stem in several folders.
        tags: Endings that a partner's stem may add, such as "_depth".
        allow_unpaired_files: Leave out a file with no partner, which is otherwise an error.
        allow_unpaired_partners: Ignore a partner with no file.
    """
    owners: dict[str, Path] = {}
    for file in files:
        if (other := owners.setdefault(stem_key(file), file)) != file:
            raise InputError(f"Two {kinds[0]}s have one name, {other} and {file}: rename or remove one.")

    exact, derived, strays = defaultdict(list), defaultdict(list), []
    for partner in partners:
        key = stem_key(partner)
        stems = [key.removesuffix(tag.casefold()) for tag in tags]
        if several and (numbered := _ANNOTATOR.fullmatch(key)):
            stems.append(numbered[1])
        if key in owners:
            exact[key].append(partner)
        elif stem := next((stem for stem in stems if stem in owners), None):
            derived[stem].append(partner)
        else:
            strays.append(partner)
    for key in derived:
        if several and key in exact:
            # Beside `cat`, `cat_2` may be a second annotator's, or belong to a picture that is not here.
            raise InputError(
                f"{owners[key]} has more than one {kinds[1]}, {name_some(exact[key] + derived[key])}: number "
                f"every annotator's file, or give the numbered ones their own {kinds[0]}s."
            )
    groups = {**derived, **exact}

    unpaired = [file for key, file in owners.items() if key not in groups]
    for missing, allowed, (kind, lacking) in (
        (unpaired, allow_unpaired_files, kinds),
        (strays, allow_unpaired_partners, kinds[::-1]),
    ):
        if missing and not allowed:
            raise InputError(
                f"No {lacking} for {len(missing)} {kind}(s): {name_some(missing)}. "
                f"Give each {kind} its {lacking}, under the same name before the suffix."
            )
    for key, group in groups.items():
        one_file_twice = len({(partner.parent, stem_key(partner)) for partner in group}) < len(group)
        if one_file_twice or (len(group) > 1 and not several):
            raise InputError(f"{owners[key]} has more than one {kinds[1]}, {name_some(group)}: keep one.")
    return [(file, groups[key]) for key, file in owners.items() if key in groups]


def check_same_size(
    pairs: Iterable[tuple[StrPath, Sequence[StrPath]]], resizable: Container[StrPath] = ()
) -> dict[StrPath, tuple[int, ...]]:
    """Refuse pairs, as `pair_by_stem` gives them, whose upright pixels do not line up. Reads headers only.

    A `resizable` file may differ in size unless it is turned. Returns those that do, with their partner's (H, W).
    """
    faults, resized = [], {}
    for file, partners in pairs:
        size, turn = _geometry(file)
        for partner in partners:
            partner_size, partner_turn = _geometry(partner)
            tagged = ", after EXIF rotation" if turn != partner_turn else ""
            if size != partner_size and file in resizable and not _is_turned(size, partner_size):
                resized[file] = partner_size
            elif size != partner_size:
                sizes = [f"{width} x {height}" for height, width in (size, partner_size)]
                faults.append(f"{file} is {sizes[0]} but {partner} is {sizes[1]}{tagged}")
            elif tagged and (size[0] == size[1] or (turn >= 5) == (partner_turn >= 5)):
                # The sizes cannot tell whether the label was drawn on the stored or the upright picture.
                faults.append(f"{file} and {partner} have different EXIF rotations")
    if faults:
        raise InputError(
            f"{len(faults)} pair(s) do not line up: {name_some(faults, 3)}. Save each pair upright and at one size."
        )
    return resized


def _is_turned(size: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether one is clearly landscape and the other portrait."""
    aspects = sorted(width / height for height, width in (size, other))
    return aspects[0] < 0.95 and aspects[1] > 1.05


def _geometry(path: StrPath) -> tuple[tuple[int, ...], int]:
    """The upright (H, W) and the EXIF orientation."""
    if is_mat(path):
        return read_mat_labels(path)[0].shape, 1
    with open_image(path) as image:
        return upright_size(image), orientation(image)
