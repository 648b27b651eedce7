"""SimCLR: two changed copies of a window should embed alike, and unlike the rest of the batch."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from har_zoo import augment
from har_zoo.layers.base import Tensor, dense
from har_zoo.models import HART
from har_zoo.models.encoders import channel_spread
from har_zoo.pretraining.base import ANOTHER_WEARER, Pretraining, varied_by
from har_zoo.training import losses


class SimCLR(Pretraining):
    """SimCLR, with a projection of 256, 128 and 50.

    Args:
        encoder: Any Keras model from windows to embeddings.
        augmentations: Names from `har_zoo.augment`. By default, noise for HART and otherwise rotation.
        temperature: Of the contrastive loss.

    Example:
        simclr = har_zoo.pretraining.SimCLR(har_zoo.models.hart())
        simclr.compile()
        simclr.fit(x, batch_size=128, epochs=10)

    Chen et al., "A Simple Framework for Contrastive Learning of Visual Representations", 2020,
    https://doi.org/10.48550/arXiv.2002.05709
    """

    def __init__(
        self,
        encoder: keras.Model,
        augmentations: Sequence[str] | None = None,
        temperature: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(encoder, **kwargs)
        default = "noise" if isinstance(encoder, HART) or self.window_shape[1] % 3 else "rotation"
        self.augmentations = augment.check_names(augmentations or default)
        self.temperature = temperature
        self.projection = [dense(self.width, 256, "silu"), dense(256, 128, "silu"), dense(128, 50)]
        self.configure(augmentations=list(self.augmentations), temperature=temperature)

    @classmethod
    def departures_for(cls, encoder: keras.Model) -> dict[str, Any]:
        # Noise alone is too easy to see through, and an encoder that ignores every rotation confuses the postures.
        return varied_by(encoder, *ANOTHER_WEARER)

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x = keras.utils.unpack_x_y_sample_weight(data)[0]
        views = augment.apply(self.augmentations, ops.concatenate([x, x]), self.seeds, channel_spread(self.encoder))
        z = self.encoder(views, training=training)
        for layer in self.projection:
            z = layer(z)
        return {"loss": losses.nt_xent(z, self.temperature)}
