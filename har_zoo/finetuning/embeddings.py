"""The embeddings of a training set. Those of a large one can outweigh its windows, so they are not kept."""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from har_zoo.models.base import ZooModel
from har_zoo.training.linear import Rows

MOST_KEPT = 40_000  # windows. Past that, the few thousand that are embedded twice cost little.


@dataclass(frozen=True)
class _OnDemand:
    encoder: ZooModel
    x: np.ndarray

    def __getitem__(self, rows: Any) -> np.ndarray:
        return self.encoder.predict_vetted(self.x[rows])


def embeddings_of(encoder: keras.Model, x: np.ndarray) -> Rows:
    """For windows whose units are already checked."""
    if not isinstance(encoder, ZooModel):
        return encoder.predict(x, verbose=0)
    return _OnDemand(encoder, x) if len(x) > MOST_KEPT else encoder.predict_vetted(x)
