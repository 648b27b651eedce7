"""The few-label benchmark's tasks, all on datasets that no shipped anywear has seen, and its linear head."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from har_zoo import contract, datasets
from har_zoo.datasets import Windows, ulift, weda_fall
from har_zoo.finetuning.scores import Scores
from har_zoo.hub.card import Card
from har_zoo.hub.catalogue import locate
from har_zoo.training.linear import ridge_discriminant

Labeller = Callable[[Windows, int], np.ndarray]  # from labelled windows and a seed, to the test windows' labels


class Target(NamedTuple):
    dataset: str
    position: str
    classes: Sequence[str] = ()  # all, by default


LIFTS = [name for name in ulift.EXERCISES if name != "jumping_jack"]
TARGETS = {
    "UCI": Target("uci", "waist"),
    "PDIoT pocket": Target("pdiot", "pocket"),
    "uLift": Target("ulift", "wrist", LIFTS),
    "WEDA-FALL": Target("weda_fall", "wrist", list(weda_fall.EVERYDAY.values())),
}
SMOKE_TARGETS = {"simulated": Target("simulated", "pocket")}


def targets_for(budget: str) -> dict[str, Target]:
    return SMOKE_TARGETS if budget == "smoke" else TARGETS


@lru_cache(maxsize=1)
def target_windows(target: str, length: int = contract.LENGTH) -> Windows:
    dataset, position, classes = (TARGETS | SMOKE_TARGETS)[target]
    data = datasets.load(dataset, position, length=length, step=contract.LENGTH // 2)
    return data.only(classes) if classes else data


def shipped_weights(name: str) -> str:
    """For a cell's settings, so that it runs again when the model changes."""
    return Card.read(locate(name)).sha256[:12]


def sample(data: Windows, count: int) -> Windows:
    return data[np.random.default_rng(0).permutation(len(data))[:count]]


def linear_probe(encoder: Any, test: Windows) -> Labeller:
    """What a frozen ActivityClassifier does, with the test windows embedded once."""
    embedded = encoder.predict_vetted(test.x)
    return lambda train, seed: linear_labels(encoder.predict_vetted(train.x), train.y, embedded)


def linear_labels(known: np.ndarray, y: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    present, index = np.unique(y, return_inverse=True)
    kernel, bias = ridge_discriminant(known, index, len(present))
    return present[(unknown @ kernel + bias).argmax(axis=1)]


def five_label_score(
    encoder: Any, train: Windows, test: Windows, change: Callable[[Windows], Windows] = replace
) -> float:
    """The mean of five draws. `change` is made to the drawn windows and to the test's."""
    label = linear_probe(encoder, change(test))
    scores = [Scores(test.y, label(change(train.draw(5, seed)), seed), test.classes).macro_f1 for seed in range(5)]
    return round(float(np.mean(scores)), 1)
