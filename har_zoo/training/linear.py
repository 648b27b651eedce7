"""Linear classifiers on embeddings, each as the `(kernel, bias)` of a softmax layer."""

from typing import Any, NamedTuple, Protocol

import numpy as np

Linear = tuple[np.ndarray, np.ndarray]
ABSENT = -1e3  # the logit of a class that has no windows
RIDGE_FLOOR, RIDGE_PER_LABEL = 0.0006, 0.011  # as shares of the total variance; chosen on non-test subjects
ROWS = 4096  # at a time, in double precision


class Rows(Protocol):
    """An array, or something that makes the rows that it is asked for."""

    def __getitem__(self, rows: Any, /) -> np.ndarray: ...


def discriminant(x: np.ndarray, memberships: np.ndarray, shrinkage: float) -> Linear:
    """Linear discriminant analysis on soft labels. The variance within classes gains `shrinkage` of its mean."""
    counts = memberships.sum(axis=0) + 1e-9
    means = memberships.T @ x / counts[:, None]
    within = (x.T @ x - (means.T * counts) @ means) / len(x)
    return _equal_priors(means, within, shrinkage * np.trace(within) / len(within) + 1e-9)


class Moments(NamedTuple):
    """All that a discriminant needs to know of labelled embeddings."""

    centre: np.ndarray
    means: np.ndarray  # of each class, from the centre
    within: np.ndarray  # the covariance within classes
    ridge: float  # larger for fewer labels: with one a class, the discriminant picks the nearest

    def discriminant(self) -> Linear:
        kernel, bias = _equal_priors(self.means, self.within, self.ridge)
        return kernel, bias - self.centre @ kernel


def ridge_discriminant(x: Rows, y: np.ndarray, classes: int) -> Linear:
    return moments_of(x, y, classes).discriminant()


def moments_of(x: Rows, y: np.ndarray, classes: int) -> Moments:
    """It reads `x` once."""
    first = x[:ROWS]
    origin = first.mean(axis=0, dtype=np.float64)  # any point among the rows keeps the sums exact
    sums, scatter = np.zeros((classes, len(origin))), np.zeros((len(origin), len(origin)))
    for start in range(0, len(y), ROWS):
        shifted = (x[start : start + ROWS] if start else first) - origin
        sums += (y[start : start + ROWS] == np.arange(classes)[:, None]) @ shifted
        scatter += shifted.T @ shifted
    counts, mean = np.bincount(y, minlength=classes), sums.sum(axis=0) / len(y)
    sums -= np.outer(counts, mean)
    scatter -= len(y) * np.outer(mean, mean)
    means = sums / np.maximum(counts, 1)[:, None]
    ridge = (RIDGE_FLOOR + RIDGE_PER_LABEL * len(np.unique(y)) / len(y)) * np.trace(scatter) / len(y) + 1e-12
    return Moments(origin + mean, means, (scatter - sums.T @ means) / len(y), ridge)


def _equal_priors(means: np.ndarray, within: np.ndarray, ridge: float) -> Linear:
    kernel = np.linalg.solve(within + ridge * np.eye(len(within)), means.T)
    return kernel, -0.5 * (means * kernel.T).sum(axis=1)
