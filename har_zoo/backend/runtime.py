"""Which backend is running, and the few things that each does in its own way."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo.errors import HarZooError

Tensor = Any

NAME = keras.backend.backend()
IS_TENSORFLOW = NAME == "tensorflow"
if IS_TENSORFLOW:
    import tensorflow as tf
elif NAME == "jax":
    import jax
elif NAME == "torch":
    import torch

# JAX compiles every operation that it runs alone, which takes longer than compiling the whole model.
EAGER_IS_QUICK = NAME != "jax"


def require_tensorflow(task: str) -> None:
    if not IS_TENSORFLOW:
        raise HarZooError(
            f"{task} needs Keras's TensorFlow backend, not {NAME}. "
            "Save the model, and open it again with KERAS_BACKEND=tensorflow."
        )


def warm_up(xla: bool) -> None:
    """Start the runtime now, so that its start-up notices come at a known moment."""
    ops.zeros(1)
    if IS_TENSORFLOW:
        tf.get_logger().setLevel("ERROR")
        if xla:
            tf.function(tf.negative, jit_compile=True, autograph=False)(tf.zeros(1))


def is_distributed(model: keras.Model) -> bool:
    if IS_TENSORFLOW:
        return model.distribute_strategy.num_replicas_in_sync > 1
    return keras.distribution.distribution() is not None


def run_eagerly(model: keras.Model, x: np.ndarray) -> np.ndarray:
    """The model's output on one batch, with nothing compiled and no gradients kept."""
    with torch.no_grad() if NAME == "torch" else nullcontext():
        return ops.convert_to_numpy(model(x, training=False))


def output_shapes(function: Callable[[Tensor], list[Tensor]], shape: Sequence[int]) -> list[tuple[int, ...]]:
    if NAME == "jax":
        return [output.shape for output in jax.eval_shape(function, jax.ShapeDtypeStruct(shape, "float32"))]
    return [tuple(output.shape) for output in function(ops.ones(shape))]


def weight_values(model: keras.Model) -> list[Tensor]:
    """The weights as plain tensors, without a copy. TensorFlow takes twice as long to be called with variables."""
    convert = tf.convert_to_tensor if IS_TENSORFLOW else ops.convert_to_tensor
    return [convert(weight.value) for weight in model.weights]


def batch_norm(
    x: Tensor, gamma: Tensor, beta: Tensor, mean: Tensor, variance: Tensor, epsilon: float, learning: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """Normalise `(rows, channels)`. When `learning`, by the batch's own mean and variance, which are returned too."""
    if IS_TENSORFLOW:  # Keras 3 does not use the fused kernel
        images = ops.reshape(x, (1, -1, 1, x.shape[-1]))
        y, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            images, gamma, beta, mean, variance, epsilon=epsilon, is_training=learning
        )
        return ops.reshape(y, (-1, x.shape[-1])), mean, variance
    exact = ops.cast(x, "float32")
    if learning:
        mean, variance = ops.mean(exact, axis=0), ops.var(exact, axis=0)
    y = (exact - mean) * (gamma * ops.rsqrt(variance + epsilon)) + beta
    unbiased = variance * x.shape[0] / max(x.shape[0] - 1, 1)
    return ops.cast(y, x.dtype), mean, unbiased
