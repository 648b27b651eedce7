"""The bases of our models: an explicit config, checked input, and fast `compile` and `predict` defaults."""

import copy
import inspect
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import keras
import numpy as np
from keras import ops

from har_zoo import backend, contract, registration
from har_zoo.layers.base import as_float32
from har_zoo.models.prediction import Predictor

# Keras rewrites the bases of a class once it is used as a functional model, so what functional and
# subclassed models share has to be a mixin.
if TYPE_CHECKING:
    from keras import Model as _KerasModel
else:
    _KerasModel = object


@dataclass(eq=False)
class _Untracked:
    """Keras tracks the lists and dicts among a model's attributes as layers. It does not look in here."""

    config: dict[str, Any] = field(default_factory=dict)
    predictor: Predictor = field(default_factory=Predictor)
    derived: dict[str, Any] = field(default_factory=dict)
    halves: bool = False  # whether `compile` chose to train in halves
    step: backend.HalvedStep | None = None


class ZooModel(_KerasModel):
    """A Keras model that is rebuilt from what its `__init__`, and those of its bases, pass to `configure`."""

    xla = False  # whether XLA makes this architecture faster on TensorFlow
    card: Any = None  # a hub Card, on models that were loaded or trained
    window_shape: tuple[int, ...]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__.startswith("har_zoo."):
            registration.register(cls)

    # The config

    def configure(self, **arguments: Any) -> None:
        """Record arguments of `__init__` with their defaults resolved, so that no later default changes the model."""
        if "_own" not in vars(self):
            self._own = _Untracked()
        for name, value in arguments.items():
            if isinstance(value, np.ndarray | np.generic):
                value = value.tolist()
            self._own.config[name] = value if isinstance(value, keras.Model) else copy.deepcopy(value)

    def setting(self, name: str) -> Any:
        """One of the configured arguments."""
        return self._own.config[name]

    def get_config(self) -> dict[str, Any]:
        return {
            "kind": type(self).__qualname__,
            "format_version": registration.FORMAT_VERSION,
            "name": self.name,
            "trainable": self.trainable,
            **keras.saving.serialize_keras_object(self._own.config),
            "card": None if self.card is None else self.card.as_keras_object(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        stored = {name: value for name, value in config.items() if name not in ("kind", "format_version")}
        arguments = keras.saving.deserialize_keras_object(stored, custom_objects)
        trainable, card = arguments.pop("trainable", True), arguments.pop("card", None)
        model = cls(**arguments)
        model.card = card
        if not trainable:
            model.trainable = False
        return model

    def derived(self, name: str, build: Callable[[Self], Any]) -> Any:
        """`build(self)`, made once and never saved."""
        if name not in self._own.derived:
            self._own.derived[name] = build(self)
        return self._own.derived[name]

    def blueprint(self) -> Hashable | None:
        """Equal for models that give the same outputs from the same weights. None if it holds a user's own layers."""
        if type(self) not in registration.KINDS.values():
            return None
        parts: list[Any] = [type(self), self.dtype_policy.name, tuple(weight.shape for weight in self.weights)]
        for name, value in self._own.config.items():
            if isinstance(value, keras.Model):
                parts.append(value.blueprint() if isinstance(value, ZooModel) else None)
            elif name != "classes":  # their number shows in the weights' shapes
                parts.append(repr(value))
        return None if None in parts else tuple(parts)

    # Checked input

    def prepare(self, x: Any) -> np.ndarray:
        """`x` as the float32 windows that this model takes."""
        return contract.check_windows(ops.convert_to_numpy(x) if ops.is_tensor(x) else x, self.window_shape)

    def check(self, x: Any) -> np.ndarray:
        """`prepare`. A trained model also refuses units that it was not trained on."""
        windows = self.prepare(x)
        if cards := cards_in(self):
            contract.check_units(windows, cards[0].input)
        return windows

    def predict_vetted(self, x: np.ndarray) -> np.ndarray:
        """`predict` for windows whose units are already settled, such as one batch of a recording."""
        return self._own.predictor.predict(self, self.prepare(x), None, verbose=0)

    def _checked(self, x: Any) -> Any:
        """Check an array or tensor, or the first batch of a dataset that can be read twice."""
        if _is_array(x):
            return self.check(x)
        if isinstance(x, keras.utils.PyDataset) and len(x):
            first = x[0]
        elif hasattr(x, "as_numpy_iterator"):
            first = next(iter(x), None)
        else:
            return x
        if _is_array(windows := keras.tree.flatten(first)[0]):
            self.check(windows)
        return x

    # Keras's own methods

    def compile(self, *args: Any, jit_compile: bool | str = "auto", **kwargs: Any) -> None:
        is_open = jit_compile == "auto" and not kwargs.get("run_eagerly")
        super().compile(*args, jit_compile=backend.jit_setting(self.xla) if is_open else jit_compile, **kwargs)
        self._own.halves = is_open and self.xla and backend.can_halve_steps() and self.loss_is_mean_of_rows()
        if self._own.halves:
            self.jit_compile = False

    def loss_is_mean_of_rows(self) -> bool:
        """If so, the model has what `backend.HalvedStep` needs, and may be trained by it."""
        return False

    def make_train_function(self, force: bool = False) -> None:
        if self.train_function is None or force:
            halves = self._own.halves and self.trainable_weights and not (self.jit_compile or self.run_eagerly)
            self._own.step = backend.HalvedStep(self) if halves else None
            if self.optimizer is not None and not self.optimizer.built and halves:
                self.optimizer.build(self.trainable_weights)  # or the step would be traced twice
        super().make_train_function(force)

    def train_step(self, *arguments: Any) -> Any:
        with self._tracing_step():
            return super().train_step(*arguments)

    def test_step(self, *arguments: Any) -> Any:
        with self._tracing_step():
            return super().test_step(*arguments)

    def _tracing_step(self) -> AbstractContextManager:
        """A step that is not compiled as a whole leaves layers to compile themselves only if the user had no say."""
        return nullcontext() if self._own.halves and not self.jit_compile else backend.whole_graph(self.jit_compile)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras leaves this to a model with a `compile` of its own. With it, a saved model can go on training."""
        self.compile(**keras.saving.deserialize_keras_object(config | {"jit_compile": "auto"}))
        if self.optimizer is not None:
            self.optimizer.build(self.trainable_variables)

    def fit(self, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        named = dict(inspect.signature(super().fit).bind(*args, **kwargs).arguments)
        named["x"] = self._checked(named.get("x"))
        if isinstance(held_out := named.get("validation_data"), tuple | list):
            named["validation_data"] = (self._checked(held_out[0]), *held_out[1:])
        return super().fit(**backend.with_quick_batches(self, named))

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        return super().evaluate(self._checked(x), *args, **kwargs)

    def export(self, *args: Any, **kwargs: Any) -> Any:
        with backend.plain_graph():
            return super().export(*args, **kwargs)

    def predict(
        self, x: Any, batch_size: int | None = None, verbose: Any = "auto", steps: Any = None, callbacks: Any = None
    ) -> np.ndarray:
        """As in Keras. Arrays skip `tf.data`, and several batches run at once to keep every core busy."""
        x = self._checked(x)
        if isinstance(x, np.ndarray) and not (steps or callbacks or backend.is_distributed(self)):
            return self._own.predictor.predict(self, x, batch_size, verbose)
        with backend.plain_graph():
            return super().predict(x, batch_size, verbose, steps, callbacks)

    def predict_on_batch(self, x: Any) -> np.ndarray:
        return self.predict(x, verbose=0)


class Encoder(ZooModel, keras.Model):
    """Maps windows `(n, length, channels)` to float32 embeddings `(n, width)`."""

    rows_never_meet = False  # not even in training, as they do in batch norm

    def connect(self, default_name: str, length: int, channels: int, layers: Sequence[Any], **kwargs: Any) -> None:
        """Become the functional model that runs `layers` in turn. Weights are saved by their layers' names."""
        x = windows = keras.Input((length, channels), name="windows")
        for layer in layers:
            x = layer(x)
        if x.dtype != "float32":
            x = as_float32(x)
        super().__init__(inputs=windows, outputs=x, **{"name": default_name, "autocast": False} | kwargs)
        self.window_shape = length, channels
        self.configure(length=length, channels=channels)


def models_in(model: keras.Model) -> list[keras.Model]:
    """`model` and every model inside it, the outermost first."""
    inner = [found for layer in model.layers if isinstance(layer, keras.Model) for found in models_in(layer)]
    return [model, *inner]


def cards_in(model: keras.Model) -> list[Any]:
    """The model's own card or, if it has none, those of the trained models that it is made from."""
    if (card := getattr(model, "card", None)) is not None:
        return [card]
    return [card for layer in model.layers if isinstance(layer, keras.Model) for card in cards_in(layer)]


def _is_array(x: Any) -> bool:
    is_nested_list = isinstance(x, list) and len(x) > 0 and np.ndim(x[0]) == 2
    return hasattr(x, "__array__") or ops.is_tensor(x) or is_nested_list
