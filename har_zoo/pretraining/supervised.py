"""Supervised pre-training, the baseline that the self-supervised methods are compared with."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from har_zoo import augment
from har_zoo.errors import HarZooError
from har_zoo.layers.base import Tensor
from har_zoo.models.base import channel_spread
from har_zoo.models.classifier import HIDDEN, Head
from har_zoo.models.objective import Objective


@keras.saving.register_keras_serializable("har_zoo")
class Supervised(Objective):
    """Takes any encoder and the number of classes; `fit(x, y)`."""

    REPORTS = ("accuracy",)

    def __init__(
        self, encoder: keras.Model, classes: int, augmentations: Sequence[str] = (), hidden: int = HIDDEN, **kwargs: Any
    ) -> None:
        super().__init__(encoder, **kwargs)
        self.remember(locals())
        self.augmentations = augment.check_names(augmentations)
        self.head = Head(self.width, classes, hidden)

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x, y, _ = keras.utils.unpack_x_y_sample_weight(data)
        if y is None:
            raise HarZooError("Supervised pre-training needs labels: call fit(x, y).")
        if training:
            x = augment.apply(self.augmentations, x, self.seeds, channel_spread(self.encoder))
        chances = self.head(self.encoder(x, training=training), training=training)
        return {
            "loss": ops.mean(keras.losses.sparse_categorical_crossentropy(y, chances)),
            "accuracy": ops.mean(keras.metrics.sparse_categorical_accuracy(y, chances)),
        }
