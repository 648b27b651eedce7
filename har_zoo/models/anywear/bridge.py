"""Lets trained weights take a device of another rate, with other sensors, or worn another way round."""

from typing import Any

import numpy as np
from keras import ops

from har_zoo.contract import CHANNELS, RATE
from har_zoo.layers.base import Part, Shape, Tensor
from har_zoo.models.anywear.gravity import along_time, centre


def _resampling(length: int, rate: float, count: int) -> np.ndarray:
    """A windowed sinc from `length` samples at `rate` to `count` at the contract's, at the lower of their limits."""
    offset = (np.arange(length)[:, None] / rate - np.arange(count) / RATE) * min(rate, RATE)
    weights = np.sinc(offset) * np.sinc(offset / 4) * (np.abs(offset) < 4)
    return weights / weights.sum(axis=0)


class Bridge(Part):
    """Windows to the contract's rate and channels. Row i of `axes` says what the device's channel i adds to each."""

    def __init__(self, length: int, channels: int, rate: float, **kwargs: Any) -> None:
        super().__init__(name="bridge", dtype="float32", **kwargs)
        self.length = round(length * RATE / rate)
        self.resampling = None if rate == RATE else _resampling(length, rate, self.length)
        self.axes = self.add_weight((channels, CHANNELS), "identity", trainable=False, name="axes")

    def call(self, x: Tensor) -> Tensor:
        x = ops.matmul(x, self.axes)
        if self.resampling is None:
            return x
        x = ops.transpose(x, (0, 2, 1))
        return ops.transpose(along_time(centre(x), self.resampling) + ops.mean(x, axis=2, keepdims=True), (0, 2, 1))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], self.length, CHANNELS
