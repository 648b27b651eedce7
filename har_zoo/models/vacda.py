"""The encoder of VaCDA's variational autoencoder. The paper gives no architecture, so this is a small one."""

from collections.abc import Sequence
from typing import Any

import keras

from har_zoo.layers.convolution import ShortConv
from har_zoo.layers.normalization import Scaling
from har_zoo.models.base import Encoder

FILTERS = (32, 64, 64, 128)


@keras.saving.register_keras_serializable("har_zoo")
class VariationalEncoder(Encoder):
    """Windows to the mean of the latent code. By default it takes the paper's 100 accelerometer samples."""

    def __init__(
        self,
        length: int = 100,
        channels: int = 3,
        latent: int = 64,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        **kwargs: Any,
    ) -> None:
        body: list[keras.Layer] = [Scaling(channels, mean, std)]
        for inputs, filters in zip((channels, *FILTERS), FILTERS):
            body += [ShortConv(inputs, filters, stride=2), keras.layers.ReLU()]
        self.connect(locals(), "vacda", *body, keras.layers.Flatten(), keras.layers.Dense(latent))
        self.scaling = body[0]
