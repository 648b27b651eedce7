"""Labelled sources and an unlabelled target, checked and drawn into paired batches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from har_zoo import contract
from har_zoo.datasets import Windows
from har_zoo.errors import HarZooError
from har_zoo.hub.card import Card, describe_data, describe_input
from har_zoo.training import draw_evenly, draw_rows

Sources = Windows | Sequence[Windows] | Mapping[str, Windows]


def as_list(sources: Sources) -> list[Windows]:
    parts = (
        [sources]
        if isinstance(sources, Windows)
        else list(sources.values() if isinstance(sources, Mapping) else sources)
    )
    if not parts or not all(isinstance(part, Windows) and len(part) for part in parts):
        raise HarZooError("A source must be a har_zoo.datasets.Windows with windows in it, or a list of them.")
    return parts


def target_windows(target: Any, like: Windows) -> np.ndarray:
    """The target's windows alone, so that no method can read its labels."""
    if getattr(target, "rate", like.rate) != like.rate:
        raise HarZooError(f"The source is at {like.rate} Hz and the target at {target.rate}. Load both at one rate.")
    return contract.check_windows(getattr(target, "x", target), like.x.shape[1:])


class Domains:
    def __init__(self, sources: Sources, target: Any, classes: Sequence[str] | None = None) -> None:
        self.parts = as_list(sources)
        self.source = Windows.concatenate(self.parts)
        self.target = target_windows(target, self.source)
        self._named_target = target if isinstance(target, Windows) else None
        self.domain = np.repeat(np.arange(len(self.parts)), [len(part) for part in self.parts])
        classes = list(classes or self.source.classes)
        if unknown := sorted({self.source.classes[c] for c in np.unique(self.source.y)} - set(classes)):
            raise HarZooError(f"The sources have classes {unknown} that the model, with {classes}, lacks.")
        self.labels = np.array([classes.index(c) if c in classes else -1 for c in self.source.classes])[self.source.y]
        self._groups = [np.flatnonzero(self.domain == domain) for domain in range(len(self.parts))]

    def card(self, start: Any, training: dict[str, Any]) -> Card:
        card = Card.derive(
            start, [self.source] if len({part.name for part in self.parts}) == 1 else self.parts, training=training
        )
        target = self._named_target or Windows(self.target, np.zeros(len(self.target)), rate=self.source.rate)
        return replace(
            card, input=describe_input([target]), datasets=[*card.datasets, describe_data(target, labelled=False)]
        )

    def draw(self, rng: np.random.Generator, count: int) -> tuple[dict[str, np.ndarray], None]:
        """`count` source windows, equally from each source, and as many of the target."""
        rows = draw_evenly(rng, self._groups, count)
        target = self.target[draw_rows(rng, len(self.target), count)]
        return {
            "source": self.source.x[rows],
            "label": self.labels[rows],
            "domain": self.domain[rows],
            "target": target,
        }, None
