"""The corpus as anywear draws from it: for each device, the windows of each activity, person by person."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from har_zoo import datasets
from har_zoo.hub.card import describe_data

CROP_FROM = 192  # samples, so that a faster pace still fills a window
MOVING_ABOVE = 0.5  # m/s², the spread of acceleration


@dataclass(frozen=True)
class Activity:
    """One activity, as one dataset's device at one position recorded it."""

    dataset: str
    position: str
    label: str
    people: list[np.ndarray]  # each one's rows
    moves: bool

    def draw(self, rng: np.random.Generator, count: int) -> list[int]:
        """Rows of different people, as far as there are enough."""
        chosen = np.resize(rng.permutation(len(self.people)), count)
        return [self.people[person][rng.integers(len(self.people[person]))] for person in chosen]


@dataclass(frozen=True)
class Corpus:
    x: np.ndarray
    activities: list[Activity]
    datasets: list[dict[str, Any]]  # as a card lists them


def motion_spread(x: np.ndarray) -> np.ndarray:
    return np.sqrt(x[:, :, :3].var(axis=1).sum(axis=1))


def load_corpus(sources: Sequence[str]) -> Corpus:
    """Every position of `sources`, less their test subjects."""
    arrays, activities, entries, offset = [], [], [], 0
    for name in sources:
        for position in datasets.DATASETS[name].positions:
            data = datasets.load(name, position, length=CROP_FROM).without_test_subjects()
            for index in np.unique(data.y):
                rows = np.flatnonzero(data.y == index)
                people = [offset + rows[data.subject[rows] == person] for person in np.unique(data.subject[rows])]
                moves = bool(np.median(motion_spread(data.x[rows[::5]])) > MOVING_ABOVE)
                if len(rows) >= 10:
                    activities.append(Activity(name, position, str(data.classes[index]), people, moves))
            arrays.append(data.x)
            entries += describe_data(data, labelled=True)
            offset += len(data)
    return Corpus(np.concatenate(arrays), activities, _one_a_dataset(entries))


def _one_a_dataset(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    merged = []
    for _, group in groupby(entries, lambda entry: entry["name"]):
        positions = list(group)
        subjects = sorted({subject for entry in positions for subject in entry["subjects"]})
        merged.append(positions[0] | {"subjects": subjects, "windows": sum(entry["windows"] for entry in positions)})
    return merged
