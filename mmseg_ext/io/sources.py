"""Where the public datasets come from, and putting them under the data root."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ..errors import InputError
from .download import unpacked_download


class Archive(NamedTuple):
    """`homes` are the places of the set, in an archive or under the data root; each holds all the `parts`."""

    url: str
    homes: tuple[str, ...]
    parts: tuple[str, ...]

    def find(self, root: Path) -> Path | None:
        for home in self.homes:
            if all(any((root / home / part).glob("*.*")) for part in self.parts):
                return root / home
        return None


BSDS500 = Archive(
    "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/BSR/BSR_bsds500.tgz",
    ("BSDS500/data", "BSR/BSDS500/data"),
    tuple(f"{kind}/{split}" for kind in ("images", "groundTruth") for split in ("train", "val", "test")),
)
SOURCES = {
    "bsds500": [BSDS500],
    "duts": [
        Archive(f"https://saliencydetection.net/duts/download/{name}.zip", (name,), (f"{name}-Image", f"{name}-Mask"))
        for name in ("DUTS-TR", "DUTS-TE")
    ],
}


def fetch_dataset(name: str, root: Path, mirror: str | None = None) -> Iterator[Path]:
    """Download the parts of a dataset that `root` lacks, and yield the folder of each part.

    `mirror` is the address of a folder with the archives under their official names, or of one archive.
    """
    archives = SOURCES[name]
    if mirror and urlsplit(mirror).path.lower().endswith((".zip", ".tgz", ".tar.gz")):
        if not all(archive.find(root) for archive in archives):
            _install(mirror, archives, root)
        yield from filter(None, (archive.find(root) for archive in archives))
        return
    for archive in archives:
        if not archive.find(root):
            url = f"{mirror.rstrip('/')}/{archive.url.rsplit('/', 1)[1]}" if mirror else archive.url
            _install(url, [archive], root)
        yield from filter(None, [archive.find(root)])


def _install(url: str, archives: list[Archive], root: Path) -> None:
    with unpacked_download(url, root) as content:
        found = [(archive, home) for archive in archives if (home := archive.find(content))]
        if not found:
            raise InputError(
                f"{url} lacks {archives[0].homes[-1]}/{{{','.join(archives[0].parts)}}}: use another copy."
            )
        for archive, home in found:
            if archive.find(root):
                continue
            top = home.relative_to(content).parts[0]
            if any((root / top).glob("*")):
                raise InputError(f"{root / top} exists but is not the whole set: move it away and run this again.")
            (content / top).replace(root / top)
