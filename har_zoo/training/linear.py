"""Linear classifiers on embeddings, each as the `(kernel, bias)` of a softmax layer."""

import numpy as np

Linear = tuple[np.ndarray, np.ndarray]
ABSENT = -1e3  # the logit of a class that has no windows


def discriminant(x: np.ndarray, memberships: np.ndarray, shrinkage: float = 0.0, ridge: float = 1e-9) -> Linear:
    """Linear discriminant analysis with soft labels and equal priors.

    The variance within classes is raised by `ridge`, and by `shrinkage` times its own mean.
    """
    counts = memberships.sum(axis=0) + 1e-9
    means = memberships.T @ x / counts[:, None]
    within = (x.T @ x - (means.T * counts) @ means) / len(x)
    kernel = np.linalg.solve(
        within + (shrinkage * np.trace(within) / len(within) + ridge) * np.eye(len(within)), means.T
    )
    return kernel, -0.5 * (means * kernel.T).sum(axis=1)
