"""The masked autoencoder: rebuild hidden frames from the few that the encoder sees."""

from typing import Any

import keras
from keras import ops

from har_zoo import losses
from har_zoo.layers.base import Tensor, dense
from har_zoo.layers.convolution import pointwise
from har_zoo.layers.frames import FRAME, cut_frames, frame_count
from har_zoo.layers.inception import InceptionStack
from har_zoo.layers.transformer import HartStack
from har_zoo.models import ISPL
from har_zoo.models.objective import Objective
from har_zoo.pretraining.masking import draw_mask, hidden_count


@keras.saving.register_keras_serializable("har_zoo")
class MAE(Objective):
    """The decoder is of the encoder's kind. By default, 6 blocks of 252 for HART and 4 modules of 192 for iSPL."""

    def __init__(
        self,
        encoder: keras.Model,
        mask_ratio: float = 0.6,
        decoder_depth: int | None = None,
        decoder_width: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(encoder, **kwargs)
        self.remember(locals())
        self.hidden = hidden_count(encoder, mask_ratio)
        length, channels = self.window_shape
        if isinstance(encoder, ISPL):
            width = decoder_width or 192
            self.decoder = InceptionStack(width, width, decoder_depth or 4, l2=0)
        else:
            width = decoder_width or 252
            self.decoder = HartStack(width, decoder_depth or 6, dropout=0)
        sensors = len(encoder.frames.projections) if encoder.frames else 1
        self.mask_tokens = self.add_weight((sensors, self.width // sensors), "random_normal", name="mask_tokens")
        self.positions = self.add_weight((frame_count(length), width), "random_normal", name="positions")
        self.to_decoder = dense(self.width, width)
        self.to_samples = dense(width, FRAME * channels)

    def reconstruct(self, x: Tensor, mask: Tensor, training: bool = False) -> Tensor:
        """All the scaled frames of `x`, from those where `mask` is 0."""
        shown = 1 - mask
        # Picking and putting back by a 0/1 matrix keeps the frames' order, and has a cheap gradient.
        place = ops.one_hot(ops.cast(ops.cumsum(shown, axis=1), "int32") - 1, mask.shape[1] - self.hidden)
        place = place * shown[..., None]
        seen = ops.transpose(place, (0, 2, 1)) @ self.encoder.tokenise(x)
        encoded = self.encoder.encode_tokens(seen, training)[-1]
        tokens = place @ encoded + mask[..., None] * ops.reshape(self.mask_tokens, (-1,))
        decoded = self.decoder(pointwise(self.to_decoder, tokens) + self.positions, training=training)
        return pointwise(self.to_samples, decoded)

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x = keras.utils.unpack_x_y_sample_weight(data)[0]
        frames = cut_frames(self.encoder.scaling(x))
        mask = draw_mask(frames, self.hidden, self.seeds)
        return {"loss": losses.masked_mean(ops.square(self.reconstruct(x, mask, training) - frames), mask)}
