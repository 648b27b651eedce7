"""Improves a source model's labels for the target from the target's own structure."""

import numpy as np
from scipy.special import softmax
from sklearn.utils.extmath import randomized_svd

from har_zoo.training.linear import Linear, discriminant

ROUNDS, SHRINKAGE = 4, 0.2
MOST_DIMENSIONS, WINDOWS_PER_DIMENSION = 128, 10
TARGET_WEIGHT = 0.3  # of the target's own discriminant, against the source model's 1
SURENESS = 1.5  # a window counts towards each class by this power of its probability
BOUT_REACH = 3  # windows on each side that have a say in a recording's labels


def target_discriminant(embeddings: np.ndarray, evidence: np.ndarray, run: np.ndarray | None = None) -> Linear:
    """What to add to the source model, whose logits are `evidence`, so that each of the target's clusters agrees.

    It fits a discriminant to the labels and relabels by it, in turns. Nothing pushes the classes towards equal shares,
    so one that is rare or absent stays so. Neighbouring rows with one `run` number follow each other in time.
    """
    mean = embeddings.mean(axis=0)
    dimensions = min(MOST_DIMENSIONS, len(embeddings) // WINDOWS_PER_DIMENSION + 1, embeddings.shape[1])
    directions = randomized_svd(embeddings - mean, dimensions, n_iter=2, random_state=0)[2].T
    reduced, logits = ((embeddings - mean) @ directions).astype(np.float64), evidence
    for _ in range(ROUNDS):
        chances = softmax(logits, axis=1)
        memberships = (chances if run is None else over_bouts(chances, run)) ** SURENESS
        memberships /= memberships.sum(axis=1, keepdims=True)
        kernel, bias = (TARGET_WEIGHT * part for part in discriminant(reduced, memberships, SHRINKAGE))
        logits = evidence + reduced @ kernel + bias
    return directions @ kernel, bias - mean @ directions @ kernel


def over_bouts(chances: np.ndarray, run: np.ndarray) -> np.ndarray:
    """Each row's mean with its neighbours in the same run, since activities come in bouts."""
    total, counts = chances.copy(), np.ones((len(chances), 1))
    for step in range(1, BOUT_REACH + 1):
        together = (run[step:] == run[:-step])[:, None]
        total[step:] += together * chances[:-step]
        total[:-step] += together * chances[step:]
        counts[step:] += together
        counts[:-step] += together
    return total / counts
