"""Labelled sources and an unlabelled target, checked and drawn into paired batches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from har_zoo import contract
from har_zoo.datasets import Windows
from har_zoo.datasets.windows import check_one_rate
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
    if isinstance(target, Windows):
        check_one_rate([like, target])
    x = contract.check_windows(getattr(target, "x", target), like.x.shape[1:])
    # Both may be in units of their own, such as standardised ones, but not one alone.
    source_fault, target_fault = contract.unit_fault(like.x), contract.unit_fault(x)
    if (fault := source_fault or target_fault) and not (source_fault and target_fault):
        raise HarZooError(f"The domains are in different units. {contract.UNIT_FAULTS[fault]}")
    return x


class Domains:
    def __init__(self, sources: Sources, target: Any, classes: Sequence[str] | None = None) -> None:
        self.parts = as_list(sources)
        self.source = Windows.concatenate(self.parts)
        self.target = target_windows(target, self.source)
        self._named_target = target if isinstance(target, Windows) else None
        self.target_has_order = isinstance(target, Windows)
        self.domain = np.repeat(np.arange(len(self.parts)), [len(part) for part in self.parts])
        self.labels = self.source.in_classes(classes or self.source.classes).y
        self._groups = [np.flatnonzero(self.domain == domain) for domain in range(len(self.parts))]

    def card(self, start: Any, training: dict[str, Any]) -> Card:
        card = Card.derive(start, [self.source], training=training)
        target = self._named_target or Windows(self.target, np.zeros(len(self.target)), rate=self.source.rate)
        return replace(
            card, input=describe_input([target]), datasets=[*card.datasets, *describe_data(target, labelled=False)]
        )

    def arrays(self) -> list[np.ndarray]:
        """All that `draw` reads."""
        return [self.source.x, self.labels, self.domain, self.target]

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
