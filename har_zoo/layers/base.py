"""What our layers share."""

from typing import Any

import keras

Tensor = Any
Shape = tuple[Any, ...]


class Part(keras.Layer):
    """A layer that makes its weights in `__init__`. Its model rebuilds it, so it needs no config."""

    def build(self, input_shape: Shape) -> None:
        pass

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


def dense(inputs: int, units: int, activation: str | None = None, **options: Any) -> keras.layers.Dense:
    """A Dense layer that is already built."""
    layer = keras.layers.Dense(units, activation, **options)
    layer.build((None, inputs))
    return layer
