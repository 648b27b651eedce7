"""`list` and `datasets`."""

from typing import Annotated

import numpy as np
import typer

from har_zoo import datasets
from har_zoo.hub.card import Card
from har_zoo.hub.catalogue import list_pretrained, locate


def list_models(model: Annotated[str | None, typer.Argument(help="Show this model's whole card.")] = None) -> None:
    """List the pretrained models."""
    if model:
        print(Card.read(locate(model)))
        return
    for name in list_pretrained():
        card = Card.read(locate(name))
        print(f"{name:28}{'classifier' if card.classes else 'encoder':12}{card.description}")


def list_datasets(names: Annotated[list[str] | None, typer.Argument(help="Fetch and describe these.")] = None) -> None:
    """List the datasets, or fetch some."""
    for name in names or ():
        data = datasets.load(name, "all")
        print(f"{data}\n  {', '.join(f'{c} {n}' for c, n in zip(data.classes, np.bincount(data.y)))}")
    if names:
        return
    for name, dataset in datasets.DATASETS.items():
        state = "ready" if datasets.available(name) else "downloads" if dataset.url else "by request"
        print(f"{name:13}{state:12}{', '.join(dataset.positions)}\n{'':13}{dataset.credit}; licence: {dataset.licence}")
    print(f"\nData folder: {datasets.data_folder('uci').parent} (set HAR_ZOO_DATA to move it)")
