"""The base of every training method that has a loss of its own."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from har_zoo.layers.base import Tensor
from har_zoo.layers.compilation import plain_graph
from har_zoo.models.base import ZooModel, embedding_width, window_shape


class Objective(ZooModel, keras.Model):
    """Trains `encoder` in place. A subclass implements `measure`, and lists its further results in `REPORTS`."""

    REPORTS: tuple[str, ...] = ()
    LEARNING_RATE = 3e-4

    def __init__(self, encoder: keras.Model, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = embedding_width(encoder)
        self.encoder, self.window_shape = encoder, window_shape(encoder)
        self.xla = getattr(encoder, "xla", False)
        self.seeds = keras.random.SeedGenerator()
        self.trackers = [keras.metrics.Mean(name=name) for name in ("loss", *self.REPORTS)]
        self.built = True

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        """The "loss" of one batch, and a value for each of `REPORTS`."""
        raise NotImplementedError

    def after_update(self) -> None:
        """Runs inside the step, once the optimizer has moved the weights."""

    @property
    def metrics(self) -> list[keras.metrics.Metric]:
        return list(self.trackers)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return self.encoder(x, training=training)

    def compile(self, optimizer: Any = None, *args: Any, **kwargs: Any) -> None:
        super().compile(optimizer or keras.optimizers.Adam(self.LEARNING_RATE), *args, **kwargs)

    def train_step(self, data: Any) -> dict[str, Tensor]:
        weights = self.trainable_weights
        with plain_graph(), tf.GradientTape() as tape:
            results = self.measure(data, training=True)
            # Replicas' gradients are summed.
            loss = (results["loss"] + sum(self.encoder.losses)) / tf.distribute.get_strategy().num_replicas_in_sync
        self.optimizer.apply(tape.gradient(loss, [w.value for w in weights], unconnected_gradients="zero"), weights)
        self.after_update()
        return self._track(results, data)

    def test_step(self, data: Any) -> dict[str, Tensor]:
        with plain_graph():
            return self._track(self.measure(data, training=False), data)

    def _track(self, results: dict[str, Tensor], data: Any) -> dict[str, Tensor]:
        for tracker in self.trackers:
            tracker.update_state(results[tracker.name], ops.shape(keras.tree.flatten(data)[0])[0])
        return {tracker.name: tracker.result() for tracker in self.trackers}
