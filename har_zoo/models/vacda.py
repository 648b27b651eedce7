"""The encoder of VaCDA's variational autoencoder. The paper gives no architecture, so this is a small one."""

from collections.abc import Sequence
from typing import Any

import keras

from har_zoo.layers.motion import ConvTrunk
from har_zoo.layers.normalization import Scaling
from har_zoo.models.base import Encoder

STAGES = ((32, 2), (64, 2), (64, 2), (128, 1))  # filters and stride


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
        scaling = Scaling(channels, mean, std)
        self.connect(locals(), "vacda", scaling, ConvTrunk(channels, STAGES), keras.layers.Dense(latent))
        self.scaling = scaling
