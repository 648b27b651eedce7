"""Supervised pre-training, the baseline that the self-supervised methods are compared with."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from har_zoo import augment
from har_zoo.errors import HarZooError
from har_zoo.layers.base import Tensor
from har_zoo.models.classifier import HIDDEN, Head
from har_zoo.models.encoders import channel_spread
from har_zoo.pretraining.base import ANOTHER_WEARER, Pretraining, varied_by


class Supervised(Pretraining):
    """An encoder and a head, trained on labels.

    Args:
        encoder: Any Keras model from windows to embeddings.
        classes: Their number.
        augmentations: Names from `har_zoo.augment`.
        hidden: The width of the head's hidden layer.

    Example:
        supervised = har_zoo.pretraining.Supervised(har_zoo.models.hart(), classes=6)
        supervised.compile()
        supervised.fit(x, y, batch_size=128, epochs=10)
    """

    NEEDS_LABELS = MEAN_OF_ROWS = True
    REPORTS = ("accuracy",)

    def __init__(
        self, encoder: keras.Model, classes: int, augmentations: Sequence[str] = (), hidden: int = HIDDEN, **kwargs: Any
    ) -> None:
        super().__init__(encoder, **kwargs)
        self.augmentations = augment.check_names(augmentations)
        self.head = Head(self.width, classes, hidden)
        self.configure(classes=classes, augmentations=list(self.augmentations), hidden=hidden)

    @classmethod
    def departures_for(cls, encoder: keras.Model) -> dict[str, Any]:
        return varied_by(encoder, *ANOTHER_WEARER)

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
