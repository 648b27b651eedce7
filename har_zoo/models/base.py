"""The bases of our models: checked input, fast `compile` and `predict` defaults, and serialisation."""

import inspect
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

import keras
import numpy as np
import tensorflow as tf

from har_zoo import contract
from har_zoo.errors import HarZooError
from har_zoo.layers.base import Tensor
from har_zoo.layers.compilation import plain_graph
from har_zoo.layers.normalization import Scaling

PREDICT_BATCH = 128
PREDICT_THREADS = 4
EAGER_WINDOWS = 1500  # until a model has predicted this many, compiling would cost more than it saves


# Keras rewrites the bases of a class once it is used as a functional model, so what functional and
# subclassed models share has to be a mixin.
if TYPE_CHECKING:
    from keras import Model as _KerasModel
else:
    _KerasModel = object


class ZooModel(_KerasModel):
    """A Keras model that is rebuilt from the arguments of its `__init__`, which it passes to `remember`."""

    xla = False  # whether XLA makes this architecture faster
    card: Any = None  # a hub Card, on models that were loaded or pre-trained
    window_shape: tuple[int, int]

    def remember(self, arguments: dict[str, Any]) -> None:
        names = inspect.signature(type(self).__init__).parameters
        kept = {name: arguments[name] for name in names if name not in ("self", "kwargs")}
        # In a namespace, where Keras does not track the values as layers.
        self._own = SimpleNamespace(arguments=kept, forward=None, predicted=0)

    def get_config(self) -> dict[str, Any]:
        arguments = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in self._own.arguments.items()}
        return {"name": self.name, "trainable": self.trainable} | keras.saving.serialize_keras_object(arguments)

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        arguments = keras.saving.deserialize_keras_object(config, custom_objects)
        trainable = arguments.pop("trainable", True)
        model = cls(**arguments)
        if not trainable:
            model.trainable = False
        return model

    def compile(self, *args: Any, jit_compile: bool | str = "auto", **kwargs: Any) -> None:
        if jit_compile == "auto" and not kwargs.get("run_eagerly"):
            jit_compile = self.xla and not tf.distribute.has_strategy()
        super().compile(*args, jit_compile=jit_compile, **kwargs)

    def check(self, x: Any) -> np.ndarray:
        return contract.check_windows(x, self.window_shape, units=self.card is not None)

    def fit(self, x: Any = None, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        with plain_graph():
            return super().fit(self.check(x) if isinstance(x, np.ndarray) else x, *args, **kwargs)

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        with plain_graph():
            return super().evaluate(self.check(x) if isinstance(x, np.ndarray) else x, *args, **kwargs)

    def export(self, *args: Any, **kwargs: Any) -> Any:
        with plain_graph():
            return super().export(*args, **kwargs)

    def predict(
        self, x: Any, batch_size: int | None = None, verbose: Any = "auto", steps: Any = None, callbacks: Any = None
    ) -> np.ndarray:
        """As in Keras. Arrays skip `tf.data`, and several batches run at once to keep every core busy."""
        if not isinstance(x, np.ndarray) or steps or callbacks or self.distribute_strategy.num_replicas_in_sync > 1:
            with plain_graph():
                return super().predict(x, batch_size, verbose, steps, callbacks)
        x, size = self.check(x), batch_size or PREDICT_BATCH
        self._own.predicted += len(x)
        if self._own.predicted <= (EAGER_WINDOWS if self.xla else size):
            return np.concatenate([self(x[i : i + size], training=False) for i in range(0, len(x), size)])
        forward = self._traced(size)

        def run(start: int) -> np.ndarray:
            batch = x[start : start + size]
            filled = batch if len(batch) == size else np.resize(batch, (size, *batch.shape[1:]))
            return forward(tf.constant(filled)).numpy()[: len(batch)]

        starts = range(0, len(x), size)
        progress, results = keras.utils.Progbar(len(starts), verbose=1 if verbose == "auto" else verbose), []
        with ThreadPoolExecutor(min(os.cpu_count() or 1, PREDICT_THREADS)) as pool:
            for result in pool.map(run, starts):
                results.append(result)
                progress.update(len(results))
        return np.concatenate(results)

    def _traced(self, batch_size: int) -> Callable[[Tensor], Tensor]:
        if self._own.forward is None:
            self._own.forward = tf.function(lambda x: self(x, training=False), jit_compile=self.xla, autograph=False)
        with plain_graph():
            return self._own.forward.get_concrete_function(tf.TensorSpec((batch_size, *self.window_shape)))


class Encoder(ZooModel, keras.Model):
    """Maps windows `(n, length, channels)` to embeddings `(n, width)`."""

    def connect(self, arguments: dict[str, Any], name: str, *layers: keras.Layer) -> None:
        """Finish `__init__`: become the functional model that runs `layers` in turn."""
        shape = arguments["length"], arguments["channels"]
        x = windows = keras.Input(shape, name="windows")
        for layer in layers:
            x = layer(x)
        super().__init__(inputs=windows, outputs=x, **{"name": name} | arguments["kwargs"])
        self.window_shape = shape
        self.remember(arguments)


def window_shape(encoder: keras.Model) -> tuple[int, int]:
    """The input shape of one of our encoders or a user's own. One that is not built yet takes the contract's."""
    shape = getattr(encoder, "input_shape", None)
    return (shape[1], shape[2]) if shape else (contract.LENGTH, contract.CHANNELS)


def embedding_width(encoder: keras.Model) -> int:
    shape = encoder(keras.Input(window_shape(encoder))).shape
    if len(shape) != 2:
        raise HarZooError(f"An encoder must return (n, width) embeddings, not {shape}. Add pooling.")
    return shape[1]


def copy_model(model: keras.Model) -> keras.Model:
    """A trainable twin with the same weights and no shared state."""
    embedding_width(model)  # builds it
    twin = model.from_config(model.get_config()) if isinstance(model, ZooModel) else keras.models.clone_model(model)
    embedding_width(twin)
    twin.set_weights(model.get_weights())
    twin.trainable, twin.card = True, getattr(model, "card", None)
    return twin


def channel_spread(encoder: keras.Model) -> np.ndarray:
    """How much each channel of the encoder's input is expected to vary."""
    scaling = getattr(encoder, "scaling", None) or Scaling(window_shape(encoder)[1], None, None)
    return scaling.std
