"""Input scaling, layer norm and batch norm."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from keras import ops

from har_zoo.layers.base import Part, Tensor

TYPICAL_SPREAD = (6.0, 1.0, 1.0)  # acceleration in m/s², rotation in rad/s, anything further


class Scaling(Part):
    """Fixed per-channel standardisation. The figures are part of the model's config, not weights."""

    def __init__(self, channels: int, mean: Sequence[float] | None, std: Sequence[float] | None) -> None:
        super().__init__(name="scaling")
        typical = [TYPICAL_SPREAD[min(channel // 3, 2)] for channel in range(channels)]
        self.mean = np.array(np.zeros(channels) if mean is None else mean, np.float32)
        self.std = np.array(typical if std is None else std, np.float32)

    def call(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.std


def standardise(x: Tensor, epsilon: float = 1e-6, axis: int = -1) -> Tensor:
    centred = x - ops.mean(x, axis=axis, keepdims=True)
    return centred * ops.rsqrt(ops.mean(centred * centred, axis=axis, keepdims=True) + epsilon)


class LayerNorm(Part):
    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.gamma = self.add_weight((width,), "ones", name="gamma")
        self.beta = self.add_weight((width,), "zeros", name="beta")

    def call(self, x: Tensor) -> Tensor:
        return standardise(x) * self.gamma + self.beta


class BatchNorm(Part):
    """Batch norm on the last axis through TensorFlow's fused kernel, which Keras 3 does not use."""

    MOMENTUM = 0.9  # Keras's 0.99 lags the weights for the whole of a short fine-tuning run

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.gamma = self.add_weight((width,), "ones", name="gamma")
        self.beta = self.add_weight((width,), "zeros", name="beta")
        self.mean = self.add_weight((width,), "zeros", trainable=False, aggregation="mean", name="mean")
        self.variance = self.add_weight((width,), "ones", trainable=False, aggregation="mean", name="variance")

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        learning = bool(training and self.trainable)
        y, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            ops.reshape(x, (1, -1, 1, x.shape[-1])),
            *(ops.convert_to_tensor(weight) for weight in (self.gamma, self.beta, self.mean, self.variance)),
            is_training=learning,
        )
        if learning:
            self.mean.assign(self.MOMENTUM * self.mean + (1 - self.MOMENTUM) * mean)
            self.variance.assign(self.MOMENTUM * self.variance + (1 - self.MOMENTUM) * variance)
        return ops.reshape(y, [-1 if size is None else size for size in x.shape])
