"""Where a comparison is written, and its tables and sheets of pictures."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.files import StrPath
from ...io.images import IMAGE_SUFFIXES, write_image
from ...io.pairing import name_some, pair_by_stem, stem_key
from ...io.photos import read_image
from ...ops.panels import Panel, grid
from ..folders import SavedMaps, files_to_score
from ..sheets import LEGEND, worst
from ..tables import write_csv
from .methods import Method
from .tables import write_differences, write_scores

_PANEL = (720, 400)  # Higher than wide, so that upright pictures fill their column too.
_FONT_SIZE = 22  # Still legible when the grid is as wide as a page.


@dataclass
class Report:
    """What to write of a comparison.

    Args:
        folder: Where to write it.
        columns: The scores in the tables; by default the task's usual ones.
        images: The folder of photos. With it, `grid.png` is written, and errors are drawn over the photos.
        show: The names of the grid's images. By default they are evenly spaced from the easiest to the hardest.
        rows: How many images the grid has by default, and each sheet of worst cases.
    """

    folder: StrPath
    columns: Sequence[str] = ()
    images: StrPath | None = None
    show: Sequence[str] = ()
    rows: int = 6
    _photos: dict[str, Path] = field(default_factory=dict, init=False, repr=False)

    def check(self, keys: Sequence[str], inputs: Iterable[StrPath], sets: Mapping[str, SavedMaps]) -> None:
        """Refuse now what would fail after the scoring. `sets` are the methods to be scored, by name."""
        if unknown := [key for key in self.columns if key not in keys]:
            raise InputError(f"There is no score {name_some(unknown)}: choose from {', '.join(keys)}.")
        if not 1 <= self.rows <= 50 or len(self.show) > 50:
            raise InputError("A sheet has from 1 to 50 rows of pictures: ask for that many.")
        if self.show and not self.images:
            raise InputError("The grid of pictures needs the photos: pass --images too.")
        for folder in filter(None, (*inputs, self.images)):
            if Path(folder).resolve() == Path(self.folder).resolve():
                raise InputError(f"The report's pictures would mix with those in {folder}: write it somewhere else.")
        if sets:
            (name, first), *others = sets.items()
            for other, maps in others:
                if odd := sorted(first.paths.keys() ^ maps.paths.keys()):
                    raise InputError(f"Only one of {name} and {other} has {name_some(odd)}: give both the same images.")
            if unknown := [image for image in self.show if _key(image, first.paths) not in first.paths]:
                raise InputError(f"There is no image {name_some(unknown)} to show: give names of the predictions.")
            if self.images:
                # Labels may lie beside the photos.
                labels = {Path(label.path).resolve() for label in first.labels.values()}
                photos = [path for path in files_to_score(self.images, IMAGE_SUFFIXES) if path.resolve() not in labels]
                pairs = pair_by_stem(list(first.paths.values()), photos, kinds=("prediction", "photo"))
                self._photos = {stem_key(path): photo for path, (photo,) in pairs}
        Path(self.folder).mkdir(parents=True, exist_ok=True)

    def plots(self, name: str) -> list[Path]:
        return [Path(self.folder, f"{name}.{suffix}") for suffix in ("pdf", "png")]

    def tabulate(
        self, methods: Sequence[Method], usual: Sequence[str], caption: str, annotators: Method | None = None
    ) -> str:
        """Write the scores and their differences, and return both for the terminal."""
        columns = list(dict.fromkeys(self.columns or usual))
        text = f"{caption} * marks the best.\n"
        text += write_scores(Path(self.folder, "table"), methods, columns, caption, annotators).text()
        if differences := write_differences(Path(self.folder, "differences"), methods, columns):
            text += f"\nThe first against the others. * marks an interval that leaves out 0.\n{differences.text()}"
        return text

    def illustrate(self, methods: Sequence[Method], paths: Mapping[str, Path], score: str) -> None:
        """Write each image's `score`, the worst cases and the grid, for methods that were scored here."""
        records = [
            {"image": path.stem, "method": method.name, score: method.images[image]}
            for image, path in paths.items()
            for method in methods
        ]
        write_csv(Path(self.folder, "images.csv"), records)

        def row(image: str, shown: Sequence[Method], errors: bool) -> list[Panel]:
            photo = read_image(self._photos[image]) if self._photos else None
            pictures = [method.draw(image, photo) for method in shown if method.draw]
            name = paths[image].stem
            panels = [(name, pictures[0].label)] if photo is None else [(name, photo), ("Label", pictures[0].label)]
            for method, own in zip(shown, pictures, strict=True):
                panels.append((f"{method.name} ({score} {method.images[image]:.3f})", own.prediction))
                panels += [(LEGEND, own.errors)] if errors else []
            return panels

        for number, method in enumerate(methods, 1):
            rows = [row(image, [method], errors=True) for image in worst(method.images, self.rows)]
            slug = re.sub(r"[^\w.-]+", "_", method.name)[:40]
            write_image(Path(self.folder, f"worst_{number}_{slug}.png"), grid(rows, _PANEL))
        if self._photos:
            chosen = [_key(image, paths) for image in self.show] or _spread(methods, self.rows)
            write_image(
                Path(self.folder, "grid.png"),
                grid([row(image, methods, False) for image in chosen], _PANEL, font_size=_FONT_SIZE),
            )


def _key(image: str, known: Mapping[str, Path]) -> str:
    """The key of a name that may or may not have a suffix."""
    whole = stem_key(f"{image}.png")
    return whole if whole in known else stem_key(image)


def _spread(methods: Sequence[Method], count: int) -> list[str]:
    """The middle images of `count` equal groups, by all methods' mean score, so that none is favoured."""
    ranked = sorted(methods[0].images, key=lambda image: -sum(method.images[image] for method in methods))
    return [ranked[group[len(group) // 2]] for group in np.array_split(np.arange(len(ranked)), count) if len(group)]
