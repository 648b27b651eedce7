"""iSPLInception, the convolutional network of Ronald, Poulose and Han."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from har_zoo.contract import CHANNELS, LENGTH
from har_zoo.layers.base import Tensor
from har_zoo.layers.frames import FRAME, FrameTokens, cut_frames
from har_zoo.layers.inception import InceptionStack
from har_zoo.layers.normalization import Scaling
from har_zoo.models.base import Encoder

WIDTH, DEPTH = 256, 5


@keras.saving.register_keras_serializable("har_zoo")
class ISPL(Encoder):
    """Windows to embeddings of 256. `framed` works on frames of 16 samples, as the paper's MAE and data2vec do."""

    def __init__(
        self,
        length: int = LENGTH,
        channels: int = CHANNELS,
        framed: bool = False,
        l2: float = 0.00593,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        **kwargs: Any,
    ) -> None:
        scaling = Scaling(channels, mean, std)
        frames = FrameTokens(length, channels, WIDTH, 1, name="frames") if framed else None
        stack = InceptionStack(WIDTH if framed else channels, WIDTH, DEPTH, l2, pool=True, name="stack")
        self.connect(locals(), "ispl", *(layer for layer in (scaling, frames, stack) if layer is not None))
        self.xla = framed  # it fuses the many small operations of eight frames, but slows the long ones
        self.scaling, self.frames, self.stack = scaling, frames, stack

    # What MAE and data2vec need of an encoder. At full length, a token is a frame's samples as they are.

    def tokenise(self, x: Tensor) -> Tensor:
        return (self.frames or cut_frames)(self.scaling(x))

    def encode_tokens(self, tokens: Tensor, training: bool) -> list[Tensor]:
        """The tokens after each module."""
        if self.frames is not None:
            return self.stack.levels(tokens, training)
        count = tokens.shape[1]
        levels = self.stack.levels(ops.reshape(tokens, (-1, count * FRAME, self.window_shape[1])), training)
        return [ops.mean(ops.reshape(level, (-1, count, FRAME, WIDTH)), axis=2) for level in levels]
