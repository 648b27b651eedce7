"""Improves a source model's labels for the target from the target's own structure."""

import numpy as np
from scipy.special import softmax

from har_zoo.linear_head import discriminant

ROUNDS, FREE_ROUNDS, DIMENSIONS = 6, 2, 64
FLOOR, MAX_BOOST = 0.5, 8.0  # a class under this part of an even share is boosted, by at most this many nats
MAX_IMBALANCE = 0.15


def normalise(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)


def _boosted(chances: np.ndarray, floor: float, limit: float, steps: int = 30) -> np.ndarray:
    boost = np.ones(chances.shape[1])
    for _ in range(steps):
        boost = np.clip(boost * floor / len(boost) / normalise(chances * boost).mean(axis=0), 1, np.exp(limit))
    return normalise(chances * boost)


def imbalance(logits: np.ndarray) -> float:
    """The evidence that evening out the classes would overrule, where labelling at random overrules 1."""
    even = _boosted(softmax(logits.astype(np.float64), axis=1) + 1e-30, 1.0, 200.0, steps=100).argmax(axis=1)
    best = logits.max(axis=1)
    return float(np.mean(best - logits[np.arange(len(logits)), even]) / np.mean(best - logits.mean(axis=1) + 1e-9))


def refine_labels(embeddings: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Fit a discriminant to the labels and relabel by it, in turns, so that each of the target's clusters agrees.

    A class that the shift has starved gets a boost, which lets it find its cluster. The last rounds drop the boost,
    so that a class which really is absent fades again.
    """
    centred = (embeddings - embeddings.mean(axis=0)).astype(np.float64)
    reduced = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -DIMENSIONS:]
    chances = first = _boosted(chances + 1e-12, FLOOR, MAX_BOOST)
    for turn in range(ROUNDS):
        kernel, bias = discriminant(reduced, normalise(chances**2), 0.5)
        evidence = 0.5 * (reduced @ kernel + bias) + 0.7 * np.log(first + 1e-9) + 0.3 * np.log(chances.mean(axis=0))
        chances = softmax(evidence, axis=1) + 1e-12
        if turn < ROUNDS - FREE_ROUNDS:
            chances = _boosted(chances, FLOOR, MAX_BOOST)
    return chances
