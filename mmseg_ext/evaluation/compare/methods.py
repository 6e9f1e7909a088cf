"""What is known of one method, and the paired bootstrap over images."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

RESAMPLES = 1000


class Pictures(NamedTuple):
    """Of one image: uint8, grey (H, W) or RGB (H, W, 3)."""

    label: np.ndarray
    prediction: np.ndarray
    errors: np.ndarray


@dataclass
class Method:
    """A method known only by its published figures has just a name and scores.

    Args:
        resampled: Its scores on each of `resamples`.
        images: By name, each image's own score, where higher is better.
        draw: From an image's name and its photo, if there is one.
    """

    name: str
    scores: Mapping[str, float]
    resampled: Sequence[Mapping[str, float]] = ()
    images: Mapping[str, float] = field(default_factory=dict)
    draw: Callable[[str, np.ndarray | None], Pictures] | None = None


def resamples(images: int) -> np.ndarray:
    """How often each resample draws each image: (RESAMPLES, images). Every method gets the same draws."""
    return np.random.default_rng(0).multinomial(images, np.full(images, 1 / images), RESAMPLES)


def difference(first: Method, second: Method, key: str) -> tuple[float, float, float]:
    """The first's score less the second's, and the ends of its 95% percentile interval."""
    spread = [one[key] - other[key] for one, other in zip(first.resampled, second.resampled, strict=True)]
    low, high = np.percentile(spread, [2.5, 97.5]).tolist()
    return first.scores[key] - second.scores[key], low, high
