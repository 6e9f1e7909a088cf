"""The S-measure (Fan et al., 2017), from histograms. `values` (256,) is what each byte stands for, in [0, 1]."""

import numpy as np

EPS = np.spacing(1)


def s_measure(quadrants: np.ndarray, values: np.ndarray, shapes: list[tuple[int, int]]) -> float:
    """From the counts (4, 2, 256) of each quadrant's background and object, and the quadrants' shapes."""
    background, foreground = quadrants.sum(axis=0)
    size, area = quadrants.sum(), foreground.sum()
    if area in (0, size):
        mean = (background + foreground) @ values / size
        return mean if area else 1 - mean
    objects = _uniformity(foreground, values) + _uniformity(background, 1 - values)
    regions = sum(_similarity(counts, values, shape) for counts, shape in zip(quadrants, shapes, strict=True))
    return max(0, (objects + regions) / (2 * size))


def _moments(counts: np.ndarray, values: np.ndarray) -> tuple[int, float, float]:
    """The number of pixels, their mean and their unbiased variance."""
    size = counts.sum()
    mean = counts @ values / size
    return size, mean, counts @ (values - mean) ** 2 / max(size - 1, 1)


def _uniformity(counts: np.ndarray, values: np.ndarray) -> float:
    """How evenly high one class is predicted, times its area."""
    size, mean, variance = _moments(counts, values)
    return size * 2 * mean / (mean**2 + 1 + variance**0.5 + EPS)


def _similarity(counts: np.ndarray, values: np.ndarray, shape: tuple[int, int]) -> float:
    """A quadrant's structural similarity to its label, times its area."""
    both = counts[0] + counts[1]
    distinct = np.count_nonzero(both)
    if distinct == 0:
        return 0
    size, mean, variance = _moments(both, values)
    share = counts[1].sum() / size
    if share in (0, 1):
        return size * (distinct == 1 and _averages_exactly(values[both.argmax()], shape))
    covariance = counts[1] @ (values - mean) / (size - 1)
    label_variance = share * (1 - share) * size / (size - 1)
    return size * 4 * mean * share * covariance / ((mean**2 + share**2) * (variance + label_variance) + EPS)


def _averages_exactly(value: float, shape: tuple[int, int]) -> bool:
    """PySODMetrics gives a flat grey quadrant on a flat label 1 only if NumPy's mean of it has no rounding error."""
    return value in (0, 1) or np.full((shape[0], shape[1] + 1), value)[:, :-1].mean() == value
