"""Thresholds as bytes, and precision, recall and F from counts, defined where there is nothing to count."""

import numpy as np
from numpy.typing import ArrayLike


def first_byte(thresholds: ArrayLike) -> np.ndarray:
    """The lowest byte that reaches each threshold, from 0 to 1."""
    return np.searchsorted(np.arange(256) / 255, np.asarray(thresholds))


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, where 0 / 0 is 0."""
    return numerator / np.where(denominator == 0, 1, denominator)


def f_measure(recall: np.ndarray, precision: np.ndarray, beta_squared: float = 1) -> np.ndarray:
    return ratio((1 + beta_squared) * precision * recall, beta_squared * precision + recall)
