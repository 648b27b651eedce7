"""Draws the upright network's batches: an episode, and single windows for its classifier."""

import numpy as np

from anywear_training import changes
from anywear_training.corpus import Activity, Corpus
from anywear_training.episodes import EPISODE, Episodes, class_of
from har_zoo.datasets import group_of, location_of


class WithSingles:
    """Batches of some episodes, and then single windows, in which the gaits are far commoner than in episodes."""

    def __init__(self, corpus: Corpus, episodes: int, singles: int) -> None:
        self.corpus, self.episodes, self.sizes = corpus, Episodes(corpus), (episodes * EPISODE, singles)
        self.activities = [each for each in corpus.activities if class_of(each)]
        self.labels = np.array([self.episodes.classes.index(class_of(each)) for each in self.activities], np.int32)
        weights = np.array([_importance(each) for each in self.activities])
        self.chances = weights / weights.sum()

    def singles(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        chosen = rng.choice(len(self.activities), count, p=self.chances)
        rows = np.array([self.activities[index].draw(rng, 1)[0] for index in chosen])
        x = changes.cropped(self.corpus.x, rows, changes.log_uniform(rng, 0.78, 1.2, count), rng)
        x = changes.scaled(x, rng.lognormal(0, 0.27, (count, 1)) * rng.lognormal(0, 0.15, (count, 6)))
        x = changes.turned(x, np.eye(3) * rng.choice([-1, 1], (count, 1, 3)))
        return changes.on_other_devices(x, np.arange(count), rng), self.labels[chosen]

    def __call__(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        batches = count // sum(self.sizes)
        parts = self.episodes(rng, batches * self.sizes[0]), self.singles(rng, batches * self.sizes[1])
        x, y = (np.concatenate([a.reshape(batches, -1, *a.shape[1:]) for a in pair], axis=1) for pair in zip(*parts))
        return x.reshape(count, *x.shape[2:]), y.ravel()


def _importance(activity: Activity) -> float:
    """Stairs are the hardest to tell from walking, and the trunk is where the corpus has the fewest people."""
    of_group = {"walking": 1.5, "running": 1.5, "upstairs": 5, "downstairs": 5}.get(group_of(activity.label), 1)
    on_trunk = location_of(activity.dataset, activity.position) in ("chest", "waist")
    return np.sqrt(len(activity.people) + 2) * of_group * (2 if on_trunk else 1)
