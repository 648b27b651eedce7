"""Fits a classifier's `Novelty` layer, and sets its threshold on windows that the fit did not see."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils.extmath import randomized_svd

from har_zoo.datasets import Windows
from har_zoo.datasets.copies import continuous_runs
from har_zoo.models.novelty import Novelty
from har_zoo.training.linear import Rows

# All were chosen on the non-test subjects of uLift, MotionSense and PDIoT.
DIRECTIONS = 32
DISCOUNT_FROM = 0.003  # a direction is half discounted when it holds this share of the variance within classes
FAMILIAR_SHARE = 0.97  # of held-out windows, which must lie under the threshold
PEOPLE_MARGIN = 1.02
# Recordings that may all be of one person vary less than people do. The margin for that falls as they grow many.
FEW_RECORDINGS_MARGIN = 0.7
SAMPLE, FOLDS, FEWEST_HELD_OUT = 2000, 3, 10


class _Reference(NamedTuple):
    means: np.ndarray  # (classes that have windows, width)
    variation: np.ndarray  # (width, DIRECTIONS)

    @classmethod
    def of(cls, embeddings: np.ndarray, y: np.ndarray) -> "_Reference":
        present, index = np.unique(y, return_inverse=True)
        means = np.stack([embeddings[y == label].mean(axis=0) for label in present])
        within = embeddings - means[index]
        variation = np.zeros((embeddings.shape[1], DIRECTIONS), np.float32)
        # A few windows would be explained entirely by as many directions.
        if count := min(DIRECTIONS, len(y) // 3, embeddings.shape[1]):
            _, singular, directions = randomized_svd(within, count, n_iter=1, random_state=0)
            variance = singular**2 / len(y)
            discount = variance / (variance + DISCOUNT_FROM * within.var(axis=0).sum() + 1e-12)
            variation[:, :count] = directions.T * np.sqrt(discount)
        return cls(means, variation)

    def distances(self, embeddings: np.ndarray) -> np.ndarray:
        whole = cdist(embeddings, self.means, "sqeuclidean")
        usual = cdist(embeddings @ self.variation, self.means @ self.variation, "sqeuclidean")
        return np.sqrt(np.maximum(whole - usual, 0).min(axis=1))


def fit_novelty(layer: Novelty, embeddings: Rows, data: Windows) -> None:
    """With too few windows to hold any out, the layer stays off and scores everything 0."""
    has_subjects = len(np.unique(data.subject)) > 1
    group = np.unique(data.subject, return_inverse=True)[1] if has_subjects else continuous_runs(data.x)
    margin = PEOPLE_MARGIN
    if not (has_subjects and data.subjects_are_people):
        recordings = np.median([len(np.unique(group[data.y == label])) for label in np.unique(data.y)])
        margin = max(margin, 1 + FEW_RECORDINGS_MARGIN / max(2, float(recordings)))

    rows = _even_sample(data.y)
    x, y = embeddings[rows], data.y[rows]
    centre = x.mean(axis=0)
    x = x - centre
    fold = _folds(y, group[rows])
    held_out = [_Reference.of(x[fold != k], y[fold != k]).distances(x[fold == k]) for k in np.unique(fold[fold >= 0])]
    distances = np.concatenate([np.empty(0), *held_out])
    if len(distances) < FEWEST_HELD_OUT or not distances.any():
        return
    reference = _Reference.of(x, y)
    means = np.resize(reference.means, (len(data.classes), x.shape[1]))  # a class with no windows repeats another
    threshold = margin * np.quantile(distances[distances > 0], FAMILIAR_SHARE)
    layer.set_weights([centre, means.T, reference.variation, np.array([1 / threshold])])


def _even_sample(y: np.ndarray) -> np.ndarray:
    """Up to an equal number of rows of each class, spread over it and in their order."""
    by_class = [np.flatnonzero(y == label) for label in np.unique(y)]
    most = max(20, SAMPLE // len(by_class))
    return np.concatenate([rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)] for rows in by_class])


def _folds(y: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Whole groups, but a class that lies in one fold is cut in time. A class's only window is never held out."""
    fold = group % FOLDS
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        if len(rows) == 1:
            fold[rows] = -1
        elif len(np.unique(fold[rows])) == 1:
            fold[rows] = np.arange(len(rows)) * FOLDS // len(rows)
    return fold
