"""Linear classifiers on embeddings, each as the `(kernel, bias)` of a softmax layer."""

import numpy as np

Linear = tuple[np.ndarray, np.ndarray]
ABSENT = -1e3  # the logit of a class that has no windows
ROWS = 4096  # at a time, in double precision


def discriminant(x: np.ndarray, memberships: np.ndarray, shrinkage: float) -> Linear:
    """Linear discriminant analysis on soft labels. The variance within classes gains `shrinkage` of its mean."""
    counts = memberships.sum(axis=0) + 1e-9
    means = memberships.T @ x / counts[:, None]
    within = (x.T @ x - (means.T * counts) @ means) / len(x)
    return _equal_priors(means, within, shrinkage * np.trace(within) / len(within) + 1e-9)


def labelled_discriminant(x: np.ndarray, y: np.ndarray, classes: int, ridge_share: float) -> Linear:
    """The same on class indices, where it gains a share of the total variance. It never copies all of `x`."""
    centre = x.mean(axis=0, dtype=np.float64)
    sums, scatter = np.zeros((classes, x.shape[1])), np.zeros((x.shape[1], x.shape[1]))
    for start in range(0, len(x), ROWS):
        centred = x[start : start + ROWS] - centre
        sums += (y[start : start + ROWS] == np.arange(classes)[:, None]) @ centred
        scatter += centred.T @ centred
    means = sums / np.maximum(np.bincount(y, minlength=classes), 1)[:, None]
    kernel, bias = _equal_priors(
        means, (scatter - sums.T @ means) / len(x), ridge_share * np.trace(scatter) / len(x) + 1e-12
    )
    return kernel, bias - centre @ kernel


def _equal_priors(means: np.ndarray, within: np.ndarray, ridge: float) -> Linear:
    kernel = np.linalg.solve(within + ridge * np.eye(len(within)), means.T)
    return kernel, -0.5 * (means * kernel.T).sum(axis=1)
