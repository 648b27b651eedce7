"""SimCLR: two changed copies of a window should embed alike, and unlike the rest of the batch."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from har_zoo import augment, losses
from har_zoo.layers.base import Tensor, dense
from har_zoo.models import HART
from har_zoo.models.base import channel_spread
from har_zoo.models.objective import Objective


@keras.saving.register_keras_serializable("har_zoo")
class SimCLR(Objective):
    """Takes any encoder. `augmentations` are names from `har_zoo.augment`: noise for HART, else rotation."""

    def __init__(
        self,
        encoder: keras.Model,
        augmentations: Sequence[str] | None = None,
        temperature: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(encoder, **kwargs)
        self.remember(locals())
        default = "noise" if isinstance(encoder, HART) or self.window_shape[1] % 3 else "rotation"
        self.augmentations = augment.check_names(augmentations or default)
        self.temperature = temperature
        self.projection = [dense(self.width, 256, "silu"), dense(256, 128, "silu"), dense(128, 50)]

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x = keras.utils.unpack_x_y_sample_weight(data)[0]
        views = augment.apply(self.augmentations, ops.concatenate([x, x]), self.seeds, channel_spread(self.encoder))
        z = self.encoder(views, training=training)
        for layer in self.projection:
            z = layer(z)
        return {"loss": losses.nt_xent(z, self.temperature)}
