"""The network of TNNAR (Wang et al., 2018): two convolutions, an LSTM and a dense layer."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo import backend
from har_zoo.contract import CHANNELS, LENGTH
from har_zoo.errors import HarZooError
from har_zoo.layers.base import Part, Shape, Tensor, dense
from har_zoo.layers.convolution import long_convolution, pointwise
from har_zoo.layers.dropout import HashedDropout
from har_zoo.layers.normalization import BatchNorm, Scaling
from har_zoo.layers.recurrent import AveragedLSTM, UnrolledLSTM
from har_zoo.layers.sensors import squared_magnitudes, vertical_parts
from har_zoo.models.base import Encoder


class ConvLSTM(Part):
    """The literal network: two long convolutions across all channels, each max-pooled, and an LSTM's last state."""

    def __init__(self, channels: int, units: int, taps: int, filters: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.filters = units, filters
        self.kernels = [
            self.add_weight((taps, c, filters), name=f"kernel_{i}") for i, c in enumerate((channels, filters))
        ]
        self.biases = self.add_weight((2, filters), "zeros", name="biases")
        self.lstm = UnrolledLSTM(filters, units)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        kind = ConvLSTM, self.dtype_policy.name, bool(training)
        run = backend.compiled(partial(self._run, training=training), self.weights, kind)
        return backend.in_halves(lambda half: [run(half)], x)[0]

    def _run(self, x: Tensor, training: bool) -> Tensor:
        x = ops.transpose(x, (1, 0, 2))
        for kernel, bias in zip(self.kernels, ops.unstack(ops.convert_to_tensor(self.biases))):
            steps = x.shape[0] // 2
            pairs = ops.reshape(long_convolution(x, [kernel])[: 2 * steps], (steps, 2, -1, self.filters))
            x = ops.relu(ops.maximum(*ops.unstack(pairs, axis=1)) + bias)
        return self.lstm(x, training=training)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], self.units


class ChannelFilters(Part):
    """Describes each channel, in each `span` of samples, by its level and by the log of each long filter's response.

    Every channel meets the same filters as a signal of its own, and only the size of a response is kept. With
    `mirrored` the same goes for the level, so that an axis may point either way.
    """

    def __init__(
        self,
        length: int,
        channels: int,
        taps: int,
        filters: int,
        span: int,
        mirrored: bool,
        stride: int = 4,
        floor: float = 0.01,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype="float32", **kwargs)
        if span % stride or not 0 < span <= length:
            raise HarZooError(f"span must be a multiple of {stride} up to the window's length, {length}, not {span}.")
        self.spans, self.span, self.stride = length // span, span, stride
        self.mirrored, self.floor = mirrored, floor
        self.first = length % span // 2
        derived = 0 if channels % 3 else 2 * (channels // 3)
        self.signals = channels + derived
        self.width = self.signals * (filters + 1)
        self.kernel = self.add_weight((taps, filters), name="kernel")

    def call(self, x: Tensor) -> Tensor:
        if self.signals > x.shape[2]:
            x = ops.concatenate([x, ops.sqrt(squared_magnitudes(x) + 1e-8), vertical_parts(x, x)], axis=-1)
        rows = ops.reshape(ops.transpose(x, (0, 2, 1)), (-1, x.shape[1]))
        responses = (rows - ops.mean(rows, axis=1, keepdims=True)) @ self._as_matrix(x.shape[1])
        responses = ops.reshape(responses, (-1, self.span // self.stride, self.kernel.shape[1]))
        sizes = ops.log(ops.mean(ops.abs(responses), axis=1) + self.floor)
        covered = rows[:, self.first : self.first + self.spans * self.span]
        levels = ops.mean(ops.reshape(covered, (-1, self.span)), axis=1, keepdims=True)
        described = ops.concatenate([sizes, ops.abs(levels) if self.mirrored else levels], axis=1)
        by_signal = ops.reshape(described, (-1, self.signals, self.spans, described.shape[1]))
        return ops.reshape(ops.transpose(by_signal, (0, 2, 1, 3)), (-1, self.spans, self.width))

    def _as_matrix(self, length: int) -> Tensor:
        """The strided convolution as a banded matrix, `(length, places * filters)`."""
        taps = self.kernel.shape[0]
        centres = self.first + np.arange(self.stride // 2, self.spans * self.span, self.stride)
        tap = np.arange(length)[:, None] - centres + taps // 2
        tap = np.where((tap >= 0) & (tap < taps), tap, taps)  # the row of zeros that the padding adds
        padded = ops.pad(self.kernel, [(0, 1), (0, 0)])
        return ops.reshape(ops.take(padded, tap.ravel().astype("int32"), axis=0), (length, -1))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], self.spans, self.width


class MixingLSTM(Part):
    """A pointwise convolution that mixes the channels' descriptions, then the mean of an LSTM's outputs."""

    def __init__(self, width: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_norm = BatchNorm(width)
        self.mix = dense(width, units, use_bias=False)
        self.norm = BatchNorm(units)
        self.lstm = AveragedLSTM(units, units)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        x = pointwise(self.mix, self.input_norm(x, training=training))
        x = ops.relu(self.norm(x, training=training))
        return self.lstm(ops.transpose(x, (1, 0, 2)))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], self.mix.units


class TNNAR(Encoder):
    """Windows to the embedding that TNNAR aligns. `har_zoo.adaptation.MMD` trains it.

    Args:
        length, channels: The window's shape.
        units: Of the dense layer. The LSTM has half as many, or as many if `literal`.
        dropout: The rate between those two.
        mean, std: They standardise each channel. By default, acceleration is divided by 6.
        taps, filters: Of the long convolution. By default each channel gets 8 filters, and `literal` has 32 in all.
        span: The samples that are pooled into one step of the LSTM.
        mirrored: Ignore which way each axis points, as units on a left and a right limb differ in that.
            It also makes a posture look like its opposite, such as lying on the back and on the front.
        literal: The network as the paper draws it, with two long convolutions across the raw axes and the LSTM's
            last state. It has no use for `span` and `mirrored`.

    Example:
        embeddings = har_zoo.models.tnnar().predict(x)

    Wang, Zheng, Chen and Huang, "Deep Transfer Learning for Cross-domain Activity Recognition", ICCSE 2018,
    https://doi.org/10.1145/3265689.3265705
    """

    def __init__(
        self,
        length: int = LENGTH,
        channels: int = CHANNELS,
        units: int = 128,
        dropout: float = 0.2,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        taps: int = 64,
        filters: int | None = None,
        span: int = 20,
        mirrored: bool = True,
        literal: bool = False,
        **kwargs: Any,
    ) -> None:
        filters = filters or (32 if literal else 8)
        scaling = Scaling(channels, mean, std)
        body: list[Part]
        if literal:
            body = [ConvLSTM(channels, units, taps, filters, name="body")]
        else:
            described = ChannelFilters(length, channels, taps, filters, span, mirrored, name="filters")
            body = [described, MixingLSTM(described.width, units // 2, name="body")]
        top = HashedDropout(dropout, name="dropout"), keras.layers.Dense(units, "relu", name="embedding")

        self.connect("tnnar", length, channels, [scaling, *body, *top], **kwargs)
        self.xla = literal  # the other network's few steps gain less than compiling costs
        self.rows_never_meet = literal

        self.configure(
            units=units,
            dropout=dropout,
            mean=scaling.mean,
            std=scaling.std,
            taps=taps,
            filters=filters,
            span=span,
            mirrored=mirrored,
            literal=literal,
        )
