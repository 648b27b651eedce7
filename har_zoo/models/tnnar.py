"""The network of TNNAR (Wang et al., 2018): two long convolutions, an LSTM and a dense layer."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from har_zoo.contract import CHANNELS, LENGTH
from har_zoo.layers.base import Part, Shape, Tensor
from har_zoo.layers.compilation import in_compiled_halves
from har_zoo.layers.convolution import long_convolution
from har_zoo.layers.dropout import HashedDropout
from har_zoo.layers.normalization import Scaling
from har_zoo.layers.recurrent import UnrolledLSTM
from har_zoo.models.base import Encoder

TAPS, FILTERS = 64, 32


class ConvLSTM(Part):
    def __init__(self, channels: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.kernels = [
            self.add_weight((TAPS, c, FILTERS), name=f"kernel_{i}") for i, c in enumerate((channels, FILTERS))
        ]
        self.biases = self.add_weight((2, FILTERS), "zeros", name="biases")
        self.lstm = UnrolledLSTM(FILTERS, units)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return in_compiled_halves(lambda half: self._run(half, training), x)

    def _run(self, x: Tensor, training: bool) -> Tensor:
        x = ops.transpose(x, (1, 0, 2))
        for kernel, bias in zip(self.kernels, ops.unstack(self.biases)):
            steps = x.shape[0] // 2
            pairs = ops.reshape(long_convolution(x, [kernel])[: 2 * steps], (steps, 2, -1, FILTERS))
            x = ops.relu(ops.maximum(*ops.unstack(pairs, axis=1)) + bias)
        return self.lstm(x, training=training)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], self.units


@keras.saving.register_keras_serializable("har_zoo")
class TNNAR(Encoder):
    """Windows to the embedding that TNNAR aligns with MMD."""

    xla = True

    def __init__(
        self,
        length: int = LENGTH,
        channels: int = CHANNELS,
        units: int = 128,
        dropout: float = 0.2,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        **kwargs: Any,
    ) -> None:
        body = ConvLSTM(channels, units), HashedDropout(dropout), keras.layers.Dense(units, "relu")
        self.connect(locals(), "tnnar", Scaling(channels, mean, std), *body)
