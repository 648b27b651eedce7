"""An encoder with a classification head."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from har_zoo.errors import HarZooError
from har_zoo.layers.dropout import HashedDropout
from har_zoo.models.base import ZooModel, copy_model, embedding_width, window_shape

HIDDEN, DROPOUT = 1024, 0.3


@keras.saving.register_keras_serializable("har_zoo")
class Head(ZooModel, keras.Model):
    """Embeddings to probabilities. With `hidden=0` it is linear."""

    xla = True

    def __init__(self, width: int, classes: int, hidden: int = HIDDEN, **kwargs: Any) -> None:
        x = embedding = keras.Input((width,))
        if hidden:
            x = HashedDropout(DROPOUT)(keras.layers.Dense(hidden, "silu")(x))
        super().__init__(inputs=embedding, outputs=keras.layers.Dense(classes, "softmax")(x), **kwargs)
        self.window_shape = (width,)  # type: ignore[assignment]
        self.remember(locals())

    def check(self, x: Any) -> np.ndarray:
        return np.asarray(x, np.float32)


@keras.saving.register_keras_serializable("har_zoo")
class Classifier(ZooModel, keras.Model):
    """Windows to probabilities of `classes`. It uses `encoder` itself; `classifier` makes a copy first."""

    def __init__(self, encoder: keras.Model, classes: Sequence[str], hidden: int = HIDDEN, **kwargs: Any) -> None:
        classes = [str(name) for name in classes]
        if len(classes) < 2 or len(set(classes)) < len(classes):
            raise HarZooError(f"A classifier needs at least two classes, all different, not {classes}.")
        head = Head(embedding_width(encoder), len(classes), hidden, name="head")
        windows = keras.Input(window_shape(encoder), name="windows")
        super().__init__(inputs=windows, outputs=head(encoder(windows)), **{"name": "classifier"} | kwargs)
        self.remember(locals())
        self.encoder, self.head = encoder, head
        self.window_shape, self.xla = window_shape(encoder), getattr(encoder, "xla", False)

    @property
    def classes(self) -> list[str]:
        return list(self._own.arguments["classes"])

    def check(self, x: Any) -> np.ndarray:
        return self.encoder.check(x) if isinstance(self.encoder, ZooModel) else super().check(x)

    def fit(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        # Under XLA an index out of range would give a NaN loss, not an error.
        if isinstance(y, np.ndarray) and y.ndim == 1 and not np.isin(y, np.arange(len(self.classes))).all():
            raise HarZooError(f"y must hold class indices from 0 to {len(self.classes) - 1} for {self.classes}.")
        return super().fit(x, y, *args, **kwargs)


def classifier(
    encoder: keras.Model, classes: Sequence[str] | int, frozen: bool = True, hidden: int = HIDDEN
) -> Classifier:
    """A new head on a copy of `encoder`. If `frozen`, no weight or statistic of the copy moves in training.

    `classes` is their names or their number. Given a classifier, this takes its encoder.
    """
    twin = copy_model(encoder_of(encoder))
    twin.trainable = not frozen
    return Classifier(twin, [str(i) for i in range(classes)] if isinstance(classes, int) else classes, hidden)


def encoder_of(model: keras.Model) -> keras.Model:
    if not isinstance(model, keras.Model):
        raise HarZooError(f"Expected a Keras model, not {model!r}. Load one with har_zoo.load_pretrained.")
    return model.encoder if isinstance(model, Classifier) else model
