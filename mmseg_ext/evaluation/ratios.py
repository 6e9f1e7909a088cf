"""Precision, recall and F from counts, defined where there is nothing to count."""

import numpy as np


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, where 0 / 0 is 0."""
    return numerator / np.where(denominator == 0, 1, denominator)


def f_measure(recall: np.ndarray, precision: np.ndarray, beta_squared: float = 1) -> np.ndarray:
    return ratio((1 + beta_squared) * precision * recall, beta_squared * precision + recall)
