"""Dropout that costs almost nothing on a CPU.

A random number for every unit takes a fifth of HART's training step. Here each row gets one random key, and a
unit's fate is a multiply-shift hash of that key.
"""

from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo.layers.base import Part, Tensor

_INT32_MAX = 2**31 - 1


def draw_keys(rows: Tensor, seeds: keras.random.SeedGenerator) -> Tensor:
    return keras.random.randint((rows, 1), 0, _INT32_MAX, seed=seeds)


def keep_factors(keys: Tensor, columns: int, rate: float | Tensor, site: int, dtype: Any = "float32") -> Tensor:
    """`(rows, columns)` of 0 or 1 / (1 - rate). Each `site` makes other masks from the same keys."""
    odd = np.random.default_rng(site).integers(_INT32_MAX, size=columns, dtype=np.int32) | 1
    # The product wraps around, which spreads it evenly over all of int32.
    hashed = keys * ops.convert_to_tensor(odd)
    rate = ops.convert_to_tensor(rate, "float32")
    kept = hashed >= ops.cast((2 * rate - 1) * float(_INT32_MAX), "int32")
    return ops.cast(kept, dtype) * ops.cast(1 / (1 - rate), dtype)


class HashedDropout(Part):
    """Dropout on `(batch, features)`. It is off in a frozen model."""

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.seeds = keras.random.SeedGenerator()

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        if not (training and self.trainable and self.rate):
            return x
        return x * keep_factors(draw_keys(ops.shape(x)[0], self.seeds), x.shape[-1], self.rate, site=0, dtype=x.dtype)
