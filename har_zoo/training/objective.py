"""The base of every training method that has a loss of its own."""

from typing import Any

import keras
from keras import ops

from har_zoo import backend
from har_zoo.layers.base import Tensor
from har_zoo.models.base import ZooModel
from har_zoo.models.encoders import embedding_width, window_shape


class Objective(ZooModel, keras.Model):
    """Trains `encoder` in place. A subclass implements `measure`, and lists its further results in `REPORTS`."""

    REPORTS: tuple[str, ...] = ()
    MEAN_OF_ROWS = False  # whether `measure` only averages what it finds in each row
    LEARNING_RATE = 3e-4

    def __init__(self, encoder: keras.Model, **kwargs: Any) -> None:
        super().__init__(**{"autocast": False} | kwargs)
        self.width = embedding_width(encoder)
        self.encoder, self.window_shape = encoder, window_shape(encoder)
        self.xla = getattr(encoder, "xla", False)
        self.seeds = keras.random.SeedGenerator()
        self.trackers = [keras.metrics.Mean(name=name) for name in ("loss", *self.REPORTS)]
        self.built = True
        self.configure(encoder=encoder)

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        """The "loss" of one batch, and a value for each of `REPORTS`, all float32."""
        raise NotImplementedError

    def penalty(self) -> Tensor:
        """What is minimised beside the loss, and not reported."""
        return sum(self.encoder.losses)

    def after_update(self) -> None:
        """Runs inside the step, once the optimizer has moved the weights."""

    def trained_model(self) -> keras.Model:
        """What is kept when training is over."""
        return self.encoder

    @property
    def metrics(self) -> list[keras.metrics.Metric]:
        return list(self.trackers)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return self.trained_model()(x, training=training)

    def compile(self, optimizer: Any = None, *args: Any, **kwargs: Any) -> None:
        super().compile(optimizer or keras.optimizers.Adam(self.LEARNING_RATE), *args, **kwargs)

    def loss_is_mean_of_rows(self) -> bool:
        # A subclass may measure something else.
        return vars(type(self)).get("MEAN_OF_ROWS", False) and getattr(self.encoder, "rows_never_meet", False)

    # Each backend takes gradients in its own way, and calls the three methods after these two.

    def train_step(self, *arguments: Any) -> Any:
        if self._own.step:
            return self.track(self._own.step(*arguments), *arguments)
        with self._tracing_step():
            return backend.train_step(self, *arguments)

    def test_step(self, *arguments: Any) -> Any:
        with self._tracing_step():
            return backend.test_step(self, *arguments)

    def loss_to_minimise(self, data: Any) -> tuple[Tensor, dict[str, Tensor]]:
        results = self.measure(data, training=True)
        return self.optimizer.scale_loss(results["loss"] + self.penalty()), results

    def update(self, gradients: list[Tensor]) -> None:
        self.optimizer.apply(gradients, self.trainable_weights)
        self.after_update()

    def track(self, results: dict[str, Tensor], data: Any) -> dict[str, Tensor]:
        batch_size = ops.shape(keras.tree.flatten(data)[0])[0]
        for tracker in self.trackers:
            tracker.update_state(results[tracker.name], batch_size)
        return {tracker.name: tracker.result() for tracker in self.trackers}
