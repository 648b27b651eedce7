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


class HART(Encoder):
    """A transformer over frames, with attention for each sensor and a light convolution between them.

    Args:
        length, channels: The window's shape.
        dropout: The rate of dropout, and of drop-path in the last block.
        mean, std: They standardise each channel. By default, acceleration is divided by 6.
        width, depth: The size of the embedding, and the number of blocks.
        frame: Samples in a token.
        heads: Of each self-attention.
        taps: The length of each block's light convolution.

    Example:
        embeddings = har_zoo.models.hart().predict(x)

    Ek, Portet and Lalanda, "Lightweight Transformers for Human Activity Recognition on Mobile Devices", 2022,
    https://doi.org/10.48550/arXiv.2209.11750
    """

    xla = rows_never_meet = True

    def __init__(
        self,
        length: int = LENGTH,
        channels: int = CHANNELS,
        dropout: float = 0.1,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        width: int = 192,
        depth: int = 6,
        frame: int = 16,
        heads: int = 3,
        taps: Sequence[int] = (3, 7, 15, 31, 31, 31),
        **kwargs: Any,
    ) -> None:
        sensors = channels // 3 if channels in (3, 6, 9, 12) else 1
        scaling = Scaling(channels, mean, std)
        frames = FrameTokens(length, channels, width, sensors, frame, name="frames")
        stack = HartStack(width, depth, dropout, heads, taps, name="stack")
        pooling = keras.layers.GlobalAveragePooling1D(name="pooling")

        self.connect("hart", length, channels, [scaling, frames, stack, pooling], **kwargs)
        self.scaling, self.frames, self.stack, self.frame = scaling, frames, stack, frame

        self.configure(
            dropout=dropout,
            mean=scaling.mean,
            std=scaling.std,
            width=width,
            depth=depth,
            frame=frame,
            heads=heads,
            taps=taps,
        )

    # What MAE and data2vec need of an encoder.

    def tokenise(self, x: Tensor) -> Tensor:
        return self.frames(self.scaling(x))

    def encode_tokens(self, tokens: Tensor, training: bool) -> list[Tensor]:
        """The tokens after each block. The last have been through the final norm."""
        return self.stack.levels(tokens, training)

    def decoder(self, width: int, depth: int) -> keras.Layer:
        """A new stack of this encoder's kind."""
        return HartStack(width, depth, 0, self.setting("heads"), self.setting("taps"))
