"""Draws episodes: small tasks like a user's, of a few windows each of a few activities on one device."""

from itertools import groupby

import numpy as np
from scipy.spatial.transform import Rotation

from anywear_training import changes
from anywear_training.corpus import Activity, Corpus
from har_zoo.datasets import group_of, shared_name

WAYS, SHOTS = 8, 5
EPISODE = WAYS * SHOTS
NO_LABEL = -1
NEW_SHARE = 0.5  # of an episode's classes are made by changing real ones, so that there are too many to learn by heart


def class_of(activity: Activity) -> str | None:
    """The name that datasets share, but each exercise under its own. None for windows that may hold anything."""
    group = group_of(activity.label)
    if group == "mixed":
        return None
    return activity.label if group == "other" else shared_name(activity.label)


def class_names(corpus: Corpus) -> list[str]:
    return sorted(filter(None, {class_of(each) for each in corpus.activities}))


class Episodes:
    """Called as a `Draw`. Its labels are the shared ones; a window's class in its episode is its place in the batch."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.classes = corpus, class_names(corpus)
        by_device = groupby(corpus.activities, lambda each: (each.dataset, each.position))
        self.devices = [list(activities) for _, activities in by_device]
        # More people and more activities make more tasks. A dataset's positions repeat each other in part.
        positions = [sum(other[0].dataset == own[0].dataset for other in self.devices) for own in self.devices]
        variety = [sum(np.sqrt(len(each.people) + 2) for each in own) for own in self.devices]
        weights = (np.array(variety) / np.sqrt(positions)) ** 0.75
        self.chances = weights / weights.sum()

    def _activities(self, rng: np.random.Generator) -> tuple[list[Activity], list[bool]]:
        """An episode's activities, and which of them are to be changed into new ones."""
        real: list[Activity] = []
        wanted = max(2, rng.binomial(WAYS, 1 - NEW_SHARE))
        for device in rng.choice(len(self.devices), min(4, len(self.devices)), replace=False, p=self.chances):
            taken = {class_of(each) for each in real}
            fresh = [each for each in self.devices[device] if class_of(each) not in taken]
            real += [fresh[index] for index in rng.permutation(len(fresh))[: wanted - len(real)]]
            if len(real) >= wanted // 2 + 1:
                break
        new = [real[index] for index in rng.integers(len(real), size=WAYS - len(real))]
        return real + new, [False] * len(real) + [True] * len(new)

    def _label(self, activity: Activity) -> int:
        name = class_of(activity)
        return self.classes.index(name) if name in self.classes else NO_LABEL

    def __call__(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        episodes = count // EPISODE
        chosen = [self._activities(rng) for _ in range(episodes)]
        activities = [activity for own, _ in chosen for activity in own]
        rows = np.array([activity.draw(rng, SHOTS) for activity in activities]).ravel()
        is_new, moves = np.ravel([new for _, new in chosen]), np.array([each.moves for each in activities])
        classes = len(activities)
        episode, own_class = np.arange(count) // EPISODE, np.arange(count) // SHOTS

        # A new class differs from its parent in one or two ways. One that keeps still can only be turned.
        ways = rng.integers(5, size=(2, classes))
        ways = np.where(rng.random(classes) < 0.5, ways, ways[0])
        turn, pace, back, vigour, lean = ((np.where(moves, ways, 0) == way).any(axis=0) & is_new for way in range(5))
        labels = np.where(pace | back | vigour | lean, NO_LABEL, [self._label(each) for each in activities])

        def either_way(low: float, high: float) -> np.ndarray:
            return changes.log_uniform(rng, low, high, classes) ** rng.choice([-1, 1], classes)

        class_speed = np.where(pace, either_way(1.25, 1.5), 1) * np.where(back, -1, 1)
        speed = changes.log_uniform(rng, 0.75, 1.15, episodes)[episode] * class_speed[own_class]
        own_speed = rng.lognormal(0, changes.log_uniform(rng, 0.03, 0.15, episodes)[episode])
        x = changes.cropped(self.corpus.x, rows, speed * own_speed, rng)

        gain = rng.lognormal(0, 0.2, episodes)[episode] * np.where(vigour, either_way(1.6, 2.5), 1)[own_class]
        x = changes.scaled(x, (gain * rng.lognormal(0, 0.12, count))[:, None] * rng.lognormal(0, 0.08, (count, 6)))

        leaning, gravity = lean[own_class], changes.gravity_of(x[lean[own_class]])
        against_gravity = _wide_turns(rng, classes)[own_class[leaning]]
        x[leaning] = gravity + changes.turned(x[leaning] - gravity, against_gravity)

        pose = np.where(turn[:, None, None], _wide_turns(rng, classes), np.eye(3))[own_class]
        x = changes.turned(x, pose @ _mountings(rng, episode))
        return changes.on_other_devices(x, episode, rng), labels[own_class].astype(np.int32)


def _wide_turns(rng: np.random.Generator, count: int) -> np.ndarray:
    axes = rng.normal(size=(count, 3))
    angles = rng.uniform(0.6, 2.0, (count, 1))
    return Rotation.from_rotvec(axes / np.linalg.norm(axes, axis=1, keepdims=True) * angles).as_matrix()


def _mountings(rng: np.random.Generator, episode: np.ndarray) -> np.ndarray:
    """One way of wearing the device serves a whole episode, so that pose stays useful. Wearers stray from it."""
    episodes, count = episode.max() + 1, len(episode)
    axes = np.eye(3)[rng.random((episodes, 3)).argsort(axis=1)] * rng.choice([-1, 1], (episodes, 1, 3))
    usual = changes.turns(rng, changes.log_uniform(rng, 0.05, 1.0, episodes), episodes) @ axes
    looseness = np.where(rng.random(episodes) < 0.05, 2.0, changes.log_uniform(rng, 0.03, 0.25, episodes))
    # In some episodes, a part of the wearers has it upside down, or on the other side of the body.
    other_way = np.where(rng.random((episodes, 3)) < 0.5, -1, 1)[episode]
    flips = (rng.random(episodes) < 0.3)[episode] & (rng.random(count) < 0.35)
    signs = np.where(flips[:, None], other_way, 1)[:, None]
    return changes.turns(rng, looseness[episode], count) @ usual[episode] * signs
