"""The source model for a target, whether to refit it, and the refitting."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.utils.extmath import randomized_svd

from har_zoo.training.linear import Linear, discriminant

MOST_DIMENSIONS, WINDOWS_PER_DIMENSION = 128, 10


@dataclass(frozen=True)
class Settings:
    """`python recipes/adapt.py --table development` sets each beside its alternatives."""

    temperature: float = 4.5  # a source's discriminant is too sure of itself on a target
    # The device's angle counts for the first share up to the first gap, and for the second from the second on.
    gaps: tuple[float, float] = 0.55, 0.8
    pose_shares: tuple[float, float] = 0.7, 0.3
    rounds: int = 4
    target_weight: float = 0.3  # of the target's own discriminant, against the source model's 1
    shrinkage: float = 0.2
    sureness: float = 1.5  # a window counts towards each class by this power of its probability
    bout_reach: int = 3  # windows on each side that have a say in a recording's labels
    fewest_a_class: int = 25
    near: float = 0.7  # a gap
    uneven: float = 2.0  # times an equal share


def source_head(whole: Linear, angle_free: Linear, gap: float, settings: Settings) -> Linear:
    share = np.interp(gap, settings.gaps, settings.pose_shares)
    kernel, bias = (share * posed + (1 - share) * free for posed, free in zip(whole, angle_free))
    return kernel / settings.temperature, bias / settings.temperature


def reason_not_to(evidence: np.ndarray, gap: float, settings: Settings) -> str:
    """Why refitting would be unsafe for a target that gets these logits from the source model. Empty if it is safe."""
    counts = np.bincount(evidence.argmax(axis=1), minlength=evidence.shape[1])
    others = (counts.sum() - counts.max()) // (len(counts) - 1)
    if others < settings.fewest_a_class:
        return (
            f"beside its commonest activity the target has about {others} windows a class, and "
            f"{settings.fewest_a_class} are needed. Record more of the other activities"
        )
    if gap < settings.near and counts.max() > settings.uneven * counts.mean():
        return "the target already resembles the sources, and refitting would split its commonest activity"
    return ""


def target_discriminant(
    embeddings: np.ndarray, evidence: np.ndarray, run: np.ndarray | None, settings: Settings
) -> Linear:
    """What to add to the source model, whose logits are `evidence`, so that each of the target's clusters agrees.

    It fits a discriminant to the labels and relabels by it, in turns. Nothing pushes the classes towards equal shares,
    so one that is rare or absent stays so. Neighbouring rows with one `run` number follow each other in time.
    """
    mean = embeddings.mean(axis=0)
    dimensions = min(MOST_DIMENSIONS, len(embeddings) // WINDOWS_PER_DIMENSION + 1, embeddings.shape[1])
    directions = randomized_svd(embeddings - mean, dimensions, n_iter=2, random_state=0)[2].T
    reduced, logits = ((embeddings - mean) @ directions).astype(np.float64), evidence
    for _ in range(settings.rounds):
        chances = softmax(logits, axis=1)
        memberships = (chances if run is None else over_bouts(chances, run, settings.bout_reach)) ** settings.sureness
        memberships /= memberships.sum(axis=1, keepdims=True)
        kernel, bias = (
            settings.target_weight * part for part in discriminant(reduced, memberships, settings.shrinkage)
        )
        logits = evidence + reduced @ kernel + bias
    return directions @ kernel, bias - mean @ directions @ kernel


def over_bouts(chances: np.ndarray, run: np.ndarray, reach: int) -> np.ndarray:
    """Each row's mean with its neighbours in the same run, since activities come in bouts."""
    total, counts = chances.copy(), np.ones((len(chances), 1))
    for step in range(1, reach + 1):
        together = (run[step:] == run[:-step])[:, None]
        total[step:] += together * chances[:-step]
        total[:-step] += together * chances[step:]
        counts[step:] += together
        counts[:-step] += together
    return total / counts
