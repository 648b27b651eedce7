"""Linear classifiers on embeddings, each as the `(kernel, bias)` of a softmax layer."""

import numpy as np

Linear = tuple[np.ndarray, np.ndarray]
ABSENT = -1e3  # the logit of a class that has no windows
RIDGE_FLOOR, RIDGE_PER_LABEL = 0.0006, 0.011  # as shares of the total variance; chosen on non-test subjects
ROWS = 4096  # at a time, in double precision


def discriminant(x: np.ndarray, memberships: np.ndarray, shrinkage: float) -> Linear:
    """Linear discriminant analysis on soft labels. The variance within classes gains `shrinkage` of its mean."""
    counts = memberships.sum(axis=0) + 1e-9
    means = memberships.T @ x / counts[:, None]
    within = (x.T @ x - (means.T * counts) @ means) / len(x)
    return _equal_priors(means, within, shrinkage * np.trace(within) / len(within) + 1e-9)


def ridge_discriminant(x: np.ndarray, y: np.ndarray, classes: int) -> Linear:
    """One that shrinks the more, the fewer the labels: with one a class, it picks the nearest. It never copies `x`."""
    centre = x.mean(axis=0, dtype=np.float64)
    sums, scatter = np.zeros((classes, x.shape[1])), np.zeros((x.shape[1], x.shape[1]))
    for start in range(0, len(x), ROWS):
        centred = x[start : start + ROWS] - centre
        sums += (y[start : start + ROWS] == np.arange(classes)[:, None]) @ centred
        scatter += centred.T @ centred
    means = sums / np.maximum(np.bincount(y, minlength=classes), 1)[:, None]
    ridge = (RIDGE_FLOOR + RIDGE_PER_LABEL * len(np.unique(y)) / len(y)) * np.trace(scatter) / len(x) + 1e-12
    kernel, bias = _equal_priors(means, (scatter - sums.T @ means) / len(x), ridge)
    return kernel, bias - centre @ kernel


def _equal_priors(means: np.ndarray, within: np.ndarray, ridge: float) -> Linear:
    kernel = np.linalg.solve(within + ridge * np.eye(len(within)), means.T)
    return kernel, -0.5 * (means * kernel.T).sum(axis=1)
