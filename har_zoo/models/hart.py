"""HART, the sensor-wise transformer of Ek, Portet and Lalanda."""

from collections.abc import Sequence
from typing import Any

import keras

from har_zoo.contract import CHANNELS, LENGTH
from har_zoo.layers.base import Tensor
from har_zoo.layers.frames import FrameTokens
from har_zoo.layers.normalization import Scaling
from har_zoo.layers.transformer import HartStack
from har_zoo.models.base import Encoder

WIDTH, DEPTH = 192, 6


@keras.saving.register_keras_serializable("har_zoo")
class HART(Encoder):
    """Windows to embeddings of 192. `mean` and `std` scale each channel; by default, by typical figures."""

    xla = True

    def __init__(
        self,
        length: int = LENGTH,
        channels: int = CHANNELS,
        dropout: float = 0.1,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        **kwargs: Any,
    ) -> None:
        sensors = channels // 3 if channels in (3, 6, 9, 12) else 1
        scaling = Scaling(channels, mean, std)
        frames = FrameTokens(length, channels, WIDTH, sensors, name="frames")
        stack = HartStack(WIDTH, DEPTH, dropout, name="stack")
        self.connect(locals(), "hart", scaling, frames, stack, keras.layers.GlobalAveragePooling1D())
        self.scaling, self.frames, self.stack = scaling, frames, stack

    # What MAE and data2vec need of an encoder.

    def tokenise(self, x: Tensor) -> Tensor:
        return self.frames(self.scaling(x))

    def encode_tokens(self, tokens: Tensor, training: bool) -> list[Tensor]:
        """The tokens after each block. The last have been through the final norm."""
        *lower, top = self.stack.levels(tokens, training)
        return [*lower, self.stack.norm(top)]
