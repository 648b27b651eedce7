"""One-dimensional convolutions as matrix products. The stock kernels can take minutes a step on a CPU."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo.layers.base import Part, Shape, Tensor, constant, dense


@cache
def _fourier_matrices(length: int, before: int, after: int) -> tuple[np.ndarray, ...]:
    """Real DFT matrices, with the real and imaginary row of each frequency side by side."""
    period = (length + max(before, after)) | 1  # long enough that nothing wraps around; odd, so no Nyquist row
    frequency = 2 * np.pi * np.arange(period // 2 + 1)[:, None] / period

    def transform(times: np.ndarray) -> np.ndarray:
        return np.stack([np.cos(frequency * times), -np.sin(frequency * times)], axis=1)

    forward = transform(np.arange(length))
    inverse = forward * np.where(frequency > 0, 2, 1)[..., None] / period
    kernel = transform(before - np.arange(before + after + 1))
    flat = (matrix.reshape(-1, matrix.shape[-1]).astype(np.float32) for matrix in (forward, kernel, inverse))
    forward, kernel, inverse = flat
    return forward, kernel, inverse.T.copy()


def long_convolution(x: Tensor, kernels: Sequence[Tensor]) -> Tensor:
    """Same-padded convolutions of time-major `x` `(time, batch, channels)`, joined on the last axis.

    All kernels `(taps, channels, filters)` share one DFT, and taps that cannot reach the signal are skipped.
    """
    length, channels = x.shape[0], x.shape[2]
    taps = max(kernel.shape[0] for kernel in kernels)
    before, after = min((taps - 1) // 2, length - 1), min(taps // 2, length - 1)
    centred = []
    for kernel in kernels:
        # A kernel that reaches further than the others is cut, and a shorter one is padded.
        spare_before, spare_after = (kernel.shape[0] - 1) // 2 - before, kernel.shape[0] // 2 - after
        kernel = ops.convert_to_tensor(kernel)[max(spare_before, 0) : kernel.shape[0] - max(spare_after, 0)]
        centred.append(ops.pad(kernel, [(max(-spare_before, 0), max(-spare_after, 0)), (0, 0), (0, 0)]))
    kernel = ops.concatenate(centred, axis=-1)
    forward, kernel_forward, inverse = (constant(matrix, x) for matrix in _fourier_matrices(length, before, after))
    bins, filters = forward.shape[0] // 2, kernel.shape[-1]
    response = ops.matmul(kernel_forward, ops.reshape(kernel, (before + after + 1, -1)))
    spectrum = ops.reshape(ops.matmul(forward, ops.reshape(x, (length, -1))), (bins, 2, -1, channels))
    real, imaginary = ops.split(spectrum, 2, axis=1)
    # [[re, -im], [im, re]] times [re; im] is the complex product, already laid out for the inverse.
    pairs = ops.concatenate([spectrum, ops.concatenate([-imaginary, real], axis=1)], axis=-1)
    product = ops.matmul(
        ops.reshape(pairs, (bins, -1, 2 * channels)), ops.reshape(response, (bins, 2 * channels, filters))
    )
    return ops.reshape(ops.matmul(inverse, ops.reshape(product, (2 * bins, -1))), (length, -1, filters))


def pointwise(layer: keras.layers.Dense, x: Tensor) -> Tensor:
    """Apply a Dense layer to `(a, b, channels)` as one 2-D product rather than a batch of small ones."""
    leading = [-1 if size is None else size for size in x.shape[:2]]
    return ops.reshape(layer(ops.reshape(x, (-1, x.shape[-1]))), (*leading, layer.units))


class ShortConv(Part):
    """A same-padded convolution of `3 * stride` taps on `(batch, time, channels)`, as one matrix product."""

    def __init__(self, channels: int, filters: int, stride: int = 1, **options: Any) -> None:
        super().__init__()
        self.stride = stride
        self.mix = dense(3 * stride * channels, filters, **options)

    def call(self, x: Tensor) -> Tensor:
        stride, steps = self.stride, -(-x.shape[1] // self.stride)
        padded = ops.pad(x, [(0, 0), (stride, stride + -x.shape[1] % stride), (0, 0)])
        groups = ops.reshape(padded, (-1, steps + 2, stride * x.shape[2]))
        return pointwise(self.mix, ops.concatenate([groups[:, i : i + steps] for i in range(3)], axis=-1))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], -(-input_shape[1] // self.stride), self.mix.units
