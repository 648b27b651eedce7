"""The masked autoencoder: rebuild hidden frames from the few that the encoder sees."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from har_zoo import augment
from har_zoo.layers.base import Tensor, as_float32, dense
from har_zoo.layers.convolution import pointwise
from har_zoo.layers.frames import cut_frames, frame_count
from har_zoo.models import ISPL
from har_zoo.models.encoders import channel_spread
from har_zoo.pretraining.base import Pretraining, varied_by
from har_zoo.pretraining.masking import draw_mask, hidden_count
from har_zoo.pretraining.spectrum import SpectrumLoss
from har_zoo.training import losses


class MAE(Pretraining):
    """The masked autoencoder. Its decoder is of the encoder's kind.

    Args:
        encoder: `hart()` or `ispl()`.
        mask_ratio: The share of frames to hide.
        decoder_depth, decoder_width: By default, 6 blocks of 252 for HART and 4 modules of 192 for iSPL.
        augmentations: Names from `har_zoo.augment`, applied before masking. The paper has none.
        in_place: Show the encoder zeros where frames are hidden. The paper closes the gaps, so that a convolution
            learns on three frames and is then used on eight. This also leaves out the encoder's weight penalty.
        spectrum_weight: Of a second loss, for foretelling the window's spectrum from its embedding. The paper has none.

    Example:
        mae = har_zoo.pretraining.MAE(har_zoo.models.hart())
        mae.compile()
        mae.fit(x, batch_size=128, epochs=10)

    He et al., "Masked Autoencoders Are Scalable Vision Learners", 2021, https://doi.org/10.48550/arXiv.2111.06377
    """

    HIDES_FRAMES = MEAN_OF_ROWS = True

    def __init__(
        self,
        encoder: keras.Model,
        mask_ratio: float = 0.6,
        decoder_depth: int | None = None,
        decoder_width: int | None = None,
        augmentations: Sequence[str] = (),
        in_place: bool = False,
        spectrum_weight: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(encoder, **kwargs)
        self.hidden, self.in_place = hidden_count(encoder, mask_ratio), in_place
        self.augmentations = augment.check_names(augmentations)
        length, channels = self.window_shape
        usual_depth, usual_width = (4, 192) if isinstance(encoder, ISPL) else (6, 252)
        depth, width = decoder_depth or usual_depth, decoder_width or usual_width
        self.decoder = encoder.decoder(width, depth)
        sensors = len(encoder.frames.projections) if encoder.frames else 1
        self.mask_tokens = self.add_weight((sensors, self.width // sensors), "random_normal", name="mask_tokens")
        self.positions = self.add_weight((frame_count(length, encoder.frame), width), "random_normal", name="positions")
        self.to_decoder = dense(self.width, width)
        self.to_samples = dense(width, encoder.frame * channels)
        self.spectrum_loss = SpectrumLoss(spectrum_weight, self.width, length, channels) if spectrum_weight else None
        self.configure(mask_ratio=mask_ratio, decoder_depth=depth, decoder_width=width)
        self.configure(augmentations=list(self.augmentations), in_place=in_place, spectrum_weight=spectrum_weight)

    @classmethod
    def departures_for(cls, encoder: keras.Model) -> dict[str, Any]:
        # A shallow decoder gives the encoder up to 2.5 times the steps in the same time.
        own: dict[str, Any] = {"decoder_depth": 2, "decoder_width": 192}
        if isinstance(encoder, ISPL):
            own = {"decoder_depth": 1, "in_place": True, "mask_ratio": 0.25, "spectrum_weight": 10.0}
        return own | varied_by(encoder, "small_rotation")

    def penalty(self) -> Tensor:
        # It clears the taps that three frames never reach, but beside so small a loss it goes on to clear the rest.
        return 0.0 if self.in_place else super().penalty()

    def encode_and_rebuild(self, x: Tensor, mask: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        """The encoder's tokens, and all the scaled frames of `x`, from the frames where `mask` is 0."""
        shown = 1 - mask
        # Picking and putting back by a 0/1 matrix keeps the frames' order, and has a cheap gradient.
        if self.in_place:
            place = ops.eye(mask.shape[1])
        else:
            place = ops.one_hot(ops.cast(ops.cumsum(shown, axis=1), "int32") - 1, mask.shape[1] - self.hidden)
        place = place * shown[..., None]
        seen = ops.transpose(place, (0, 2, 1)) @ as_float32(self.encoder.tokenise(x))
        encoded = as_float32(self.encoder.encode_tokens(seen, training)[-1])
        tokens = place @ encoded + mask[..., None] * ops.reshape(self.mask_tokens, (-1,))
        decoded = self.decoder(as_float32(pointwise(self.to_decoder, tokens)) + self.positions, training=training)
        return encoded, as_float32(pointwise(self.to_samples, decoded))

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x = keras.utils.unpack_x_y_sample_weight(data)[0]
        if training:
            x = augment.apply(self.augmentations, x, self.seeds, channel_spread(self.encoder))
        scaled = self.encoder.scaling(x)
        frames = cut_frames(scaled, self.encoder.frame)
        mask = draw_mask(frames, self.hidden, self.seeds)
        encoded, rebuilt = self.encode_and_rebuild(x, mask, training)
        loss = losses.masked_mean(ops.square(rebuilt - frames), mask)
        if self.spectrum_loss is not None:
            loss += self.spectrum_loss(encoded, scaled)
        return {"loss": loss}
