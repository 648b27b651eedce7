"""Two ways to suit a linear head to a target: discount how it differs from the sources, and refit to its clusters."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.utils.extmath import randomized_svd

from har_zoo.training.linear import Linear, Moments, discriminant

MOST_DIMENSIONS, WINDOWS_PER_DIMENSION = 128, 10
FEW = 5  # windows, added to a count so that a handful do not weigh like many


@dataclass(frozen=True)
class Settings:
    """`python recipes/adapt.py --table development` sets each beside its alternatives."""

    temperature: float = 4.5  # a source's discriminant is too sure of itself on a target
    pose_share: float = 0.25  # of the source model, for the discriminant that sees the device's angle
    bout_reach: int = 3  # windows on each side that have a say in a recording's labels
    # Discounting the shifts
    fewest_to_adapt: int = 5  # windows a class
    softening: float = 1.5  # of the source model's labels
    common: float = 1.5  # times an equal share of the target
    common_prior: float = 6.0  # the power by which a commoner class claims doubtful windows, so that they move no other
    shift_weight: float = 0.5  # against the sources' own variance within classes
    source_share: float = 0.15  # the source model's say in the result
    # Refitting to the target's clusters
    fewest_to_refit: int = 25
    far: float = 0.8  # a gap
    lopsided: float = 2.0  # times an equal share; refitting would split such a class
    rounds: int = 4
    target_weight: float = 0.2  # of the target's own discriminant, against 1 for the head that it is added to
    shrinkage: float = 0.2
    sureness: float = 1.5  # a window counts towards each class by this power of its probability


def blend(one: Linear, other: Linear, share: float) -> Linear:
    """`share` of `one`, and the rest of `other`."""
    return share * one[0] + (1 - share) * other[0], share * one[1] + (1 - share) * other[1]


def softened(head: Linear, temperature: float) -> Linear:
    return head[0] / temperature, head[1] / temperature


def class_counts(evidence: np.ndarray) -> np.ndarray:
    return np.bincount(evidence.argmax(axis=1), minlength=evidence.shape[1])


def windows_a_class(counts: np.ndarray) -> int:
    """Not counting the commonest class."""
    return int(counts.sum() - counts.max()) // (len(counts) - 1)


def is_worth_refitting(counts: np.ndarray, gap: float, settings: Settings) -> bool:
    """Near the sources, the target's clusters are people rather than activities."""
    is_even = counts.max() < settings.lopsided * counts.mean()
    return is_even and gap >= settings.far and windows_a_class(counts) >= settings.fewest_to_refit


def class_shifts(
    source: Moments, embeddings: np.ndarray, evidence: np.ndarray, run: np.ndarray | None, settings: Settings
) -> np.ndarray:
    """From each class's mean in the sources to its mean in the target, which `evidence` labels.

    A rare or absent class gets a shorter shift. Neighbouring rows with one `run` number follow each other in time.
    """
    guessed = class_counts(evidence) + FEW
    prior = settings.common_prior * np.log(np.maximum(guessed / guessed.mean() / settings.common, 1))
    memberships = over_bouts(softmax(evidence / settings.softening + prior, axis=1), run, settings.bout_reach)
    counts = memberships.sum(axis=0)[:, None]
    return (memberships.T @ embeddings - counts * (source.centre + source.means)) / (counts + FEW)


def discounting(source: Moments, shifts: np.ndarray, settings: Settings) -> Linear:
    """The sources' discriminant, with `shifts` counted as noise, so that it leans on what the domains agree on.

    The classes' means stay the sources'. Moving them to the target's would also learn its wrong labels.
    """
    within = source.within + settings.shift_weight * shifts.T @ shifts / len(shifts)
    return softened(source._replace(within=within).discriminant(), settings.temperature)


def target_discriminant(
    embeddings: np.ndarray, evidence: np.ndarray, run: np.ndarray | None, settings: Settings
) -> Linear:
    """What to add to a head, whose logits are `evidence`, so that each of the target's clusters agrees.

    It fits a discriminant to the labels and relabels by it, in turns. Nothing pushes the classes towards equal shares,
    so one that is rare or absent stays so.
    """
    mean = embeddings.mean(axis=0)
    dimensions = min(MOST_DIMENSIONS, len(embeddings) // WINDOWS_PER_DIMENSION + 1, embeddings.shape[1])
    directions = randomized_svd(embeddings - mean, dimensions, n_iter=2, random_state=0)[2].T
    reduced, logits = ((embeddings - mean) @ directions).astype(np.float64), evidence
    for _ in range(settings.rounds):
        memberships = over_bouts(softmax(logits, axis=1), run, settings.bout_reach) ** settings.sureness
        memberships /= memberships.sum(axis=1, keepdims=True)
        kernel, bias = (
            settings.target_weight * part for part in discriminant(reduced, memberships, settings.shrinkage)
        )
        logits = evidence + reduced @ kernel + bias
    return directions @ kernel, bias - mean @ directions @ kernel


def over_bouts(chances: np.ndarray, run: np.ndarray | None, reach: int) -> np.ndarray:
    """Each row's mean with its neighbours in the same run, since activities come in bouts."""
    if run is None:
        return chances
    total, counts = chances.copy(), np.ones((len(chances), 1))
    for step in range(1, reach + 1):
        together = (run[step:] == run[:-step])[:, None]
        total[step:] += together * chances[:-step]
        total[:-step] += together * chances[step:]
        counts[step:] += together
        counts[:-step] += together
    return total / counts
