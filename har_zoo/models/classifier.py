"""Models that name activities: an encoder with our head, or a user's own network."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo import backend
from har_zoo.datasets.labels import Label, plain_labels
from har_zoo.errors import HarZooError
from har_zoo.layers.base import Tensor, as_float32
from har_zoo.layers.dropout import HashedDropout
from har_zoo.models.base import Encoder, ZooModel, models_in
from har_zoo.models.encoders import copy_model, embedding_width, window_shape
from har_zoo.models.novelty import Novelty, NoveltyScore
from har_zoo.models.probe import plausible_windows

HIDDEN = 1024  # the SSL paper's head


class Head(ZooModel, keras.Model):
    """Embeddings to probabilities. With `hidden=0` it is linear. It is too small for XLA to repay compiling."""

    def __init__(self, width: int, classes: int, hidden: int = HIDDEN, dropout: float = 0.3, **kwargs: Any) -> None:
        x = embedding = keras.Input((width,))
        if hidden:
            x = HashedDropout(dropout, name="dropout")(keras.layers.Dense(hidden, "silu", name="hidden")(x))
        chances = keras.layers.Dense(classes, "softmax", dtype="float32", name="output")(x)

        super().__init__(inputs=embedding, outputs=chances, **{"autocast": False} | kwargs)
        self.window_shape = (width,)

        self.configure(width=width, classes=classes, hidden=hidden, dropout=dropout)

    def prepare(self, x: Any) -> np.ndarray:
        return np.asarray(x, np.float32)


class NamesClasses(ZooModel):
    """A model from windows to one probability for each of its `classes`."""

    @property
    def classes(self) -> list[Label]:
        return list(self.setting("classes"))

    def prepare(self, x: Any) -> np.ndarray:
        windows = super().prepare(x)
        if self.card and self.card.input.get("gyroscope") == "unused" and windows[:, :, 3:6].any():
            windows = windows.copy()
            windows[:, :, 3:6] = 0  # it has only ever seen zeros there
        return windows

    def fit(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        # Under XLA an index out of range would give a NaN loss, not an error.
        if getattr(y, "ndim", 0) == 1 and not np.isin(ops.convert_to_numpy(y), np.arange(len(self.classes))).all():
            raise HarZooError(f"y must hold class indices from 0 to {len(self.classes) - 1} for {self.classes}.")
        return super().fit(x, y, *args, **kwargs)


class Classifier(NamesClasses, keras.Model):
    """An encoder with a head. It uses `encoder` itself; `har_zoo.classifier` makes a copy first.

    Args:
        encoder: Any Keras model from windows to embeddings.
        classes: The labels, text or numbers, in the order of the outputs.
        hidden, dropout: The head's hidden layer. With `hidden=0` the head is linear.
        novelty: The directions of a `Novelty` layer, which `finetune` fits; 0 for none.

    Example:
        model = har_zoo.models.Classifier(har_zoo.models.hart(), ["walking", "sitting"])
    """

    def __init__(
        self,
        encoder: keras.Model,
        classes: Sequence[Label],
        hidden: int = HIDDEN,
        dropout: float = 0.3,
        novelty: int = 0,
        **kwargs: Any,
    ) -> None:
        classes = _check_classes(classes)
        width = embedding_width(encoder)
        head = Head(width, len(classes), hidden, dropout, name="head")
        judge = Novelty(width, len(classes), novelty, name="novelty") if novelty else None

        windows = keras.Input(window_shape(encoder), name="windows")
        embeddings = encoder(windows) if judge is None else judge(encoder(windows))
        options = {"name": "classifier", "autocast": False} | kwargs
        super().__init__(inputs=windows, outputs=head(embeddings), **options)
        self.encoder, self.head, self.novelty = encoder, head, judge
        self.window_shape, self.xla = window_shape(encoder), getattr(encoder, "xla", False)

        self.configure(encoder=encoder, classes=classes, hidden=hidden, dropout=dropout, novelty=novelty)

    def fit(self, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        history = super().fit(*args, **kwargs)
        if self.novelty is not None and self.encoder.trainable_weights:
            self.novelty.switch_off()  # it describes embeddings that have now moved
        return history

    def loss_is_mean_of_rows(self) -> bool:
        is_plain = type(self) is Classifier and getattr(self.encoder, "rows_never_meet", False)
        return is_plain and _is_mean_crossentropy(self.loss)

    def train_step(self, *arguments: Any) -> Any:
        if not (step := self._own.step):
            return super().train_step(*arguments)
        x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(*arguments)
        if y is None:
            raise HarZooError("A classifier needs labels: call fit(x, y).")
        results, count = step(step.filled(x, y, sample_weight)), ops.shape(x)[0]
        next(metric for metric in self.metrics if metric.name == "loss").update_state(results["loss"], count)
        return self.compute_metrics(x, y, results["chances"][:count], sample_weight)

    def loss_to_minimise(self, data: tuple[Tensor, Tensor, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        x, y, sample_weight = data
        chances = self(x, training=True)
        loss = self.compute_loss(x, y, chances, sample_weight)
        return self.optimizer.scale_loss(loss), {"loss": loss, "chances": chances}

    def update(self, gradients: list[Tensor]) -> None:
        self.optimizer.apply(gradients, self.trainable_weights)


class _WithNovelty(ZooModel, keras.Model):
    """A classifier's probabilities, and its novelty score as one more column."""

    def __init__(self, model: Classifier) -> None:
        assert model.novelty is not None
        windows = keras.Input(model.window_shape)
        embeddings = model.encoder(windows)
        both = ops.concatenate([model.head(embeddings), NoveltyScore(model.novelty)(embeddings)], axis=1)
        super().__init__(inputs=windows, outputs=both, name="with_novelty", autocast=False)
        self.window_shape, self.xla = model.window_shape, model.xla
        self.configure(model=model)

    def prepare(self, x: Any) -> np.ndarray:
        return self.setting("model").prepare(x)


class OwnClassifier(NamesClasses, keras.Model):
    """A user's own Keras `network`, which `gives` "probabilities" or "logits", with names for its outputs.

    A single output stands for the second of two classes.
    """

    def __init__(self, network: keras.Model, classes: Sequence[Label], gives: str, **kwargs: Any) -> None:
        classes, width = _check_classes(classes), embedding_width(network)
        if len(classes) != max(width, 2):
            raise HarZooError(f"The model has {width} outputs, but there are {len(classes)} classes: {classes}.")

        windows = keras.Input(window_shape(network), name="windows")
        chances = as_float32(network(windows))
        if gives == "logits":
            chances = ops.sigmoid(chances) if width == 1 else ops.softmax(chances)
        if width == 1:
            chances = ops.concatenate([1 - chances, chances], axis=1)
        super().__init__(inputs=windows, outputs=chances, **{"name": "own_classifier", "autocast": False} | kwargs)
        self.network, self.window_shape = network, window_shape(network)

        self.configure(network=network, classes=classes, gives=gives)


def classifier(
    encoder: keras.Model, classes: Sequence[Label] | int, frozen: bool = True, hidden: int = HIDDEN
) -> Classifier:
    """A new, untrained head on a copy of `encoder`.

    Args:
        encoder: Any Keras model from windows to embeddings. Given a classifier, this takes its encoder.
        classes: The labels, or their number.
        frozen: If so, no weight or statistic of the copy moves in training, and its dropout is off.
        hidden: The width of the head's hidden layer; 0 makes the head linear.

    Example:
        model = har_zoo.classifier(har_zoo.load_pretrained("mae_hart_lodo_hhar"), data.classes)
        model.compile("adam", "sparse_categorical_crossentropy")
        model.fit(data.x, data.y)
    """
    twin = copy_model(encoder_of(encoder))
    twin.trainable = not frozen
    return Classifier(twin, list(range(classes)) if isinstance(classes, int | np.integer) else classes, hidden)


def with_novelty(model: keras.Model) -> keras.Model | None:
    """A model that shares `model`'s weights, and adds its novelty score as a last column. None if it has none."""
    if not isinstance(model, Classifier) or model.novelty is None:
        return None
    return model.derived("with novelty", _WithNovelty)


def with_classes(model: keras.Model, classes: Sequence[Label] | None = None) -> keras.Model:
    """`model` as a classifier if `classes` is given or it ends in a softmax, and otherwise as it is."""
    if isinstance(model, NamesClasses):
        if classes is not None and plain_labels(classes) != model.classes:
            raise HarZooError(f"The model already has the classes {model.classes}. Leave out `classes`.")
        return model
    if isinstance(model, Encoder):
        if classes is not None:
            raise HarZooError(f"{model.name} is an encoder with no head, so it has no classes. Fine-tune it first.")
        return model
    outputs = backend.run_eagerly(model, plausible_windows(window_shape(model))).astype(np.float32)
    if classes is None:
        classes = getattr(model, "classes", None)
    is_softmax = _are_probabilities(outputs)
    if classes is None and not is_softmax:
        return model
    names = list(range(outputs.shape[1])) if classes is None else classes
    is_chance = is_softmax or _is_one_sigmoid(model, outputs)
    named = OwnClassifier(model, names, "probabilities" if is_chance else "logits")
    named.card = getattr(model, "card", None)
    return named


def encoder_of(model: keras.Model) -> keras.Model:
    """The part of `model` that gives embeddings."""
    if not isinstance(model, keras.Model):
        raise HarZooError(f"Expected a Keras model, not {model!r}. Load one with har_zoo.load_pretrained.")
    if isinstance(model, OwnClassifier):
        first = next(layer for layer in model.network.layers if not isinstance(layer, keras.layers.InputLayer))
        if not isinstance(first, keras.Model):
            raise HarZooError("This classifier does not begin with an encoder. Pass the model that gives embeddings.")
        return first
    return model.encoder if isinstance(model, Classifier) else model


def _is_mean_crossentropy(loss: Any) -> bool:
    if isinstance(loss, str):
        return "crossentropy" in loss.lower()
    usual = keras.losses.SparseCategoricalCrossentropy, keras.losses.CategoricalCrossentropy
    return type(loss) in usual and loss.reduction == "sum_over_batch_size"


def _are_probabilities(outputs: np.ndarray) -> bool:
    if outputs.ndim != 2 or outputs.shape[1] < 2:
        return False
    return bool(outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1, atol=0.02))


def _is_one_sigmoid(model: keras.Model, outputs: np.ndarray) -> bool:
    last = models_in(model)[-1] if isinstance(model.layers[-1], keras.Model) else model
    return outputs.shape[1] == 1 and getattr(last.layers[-1], "activation", None) is keras.activations.sigmoid


def _check_classes(classes: Sequence[Label]) -> list[Label]:
    labels = plain_labels(classes)
    if len(labels) < 2 or len({str(label) for label in labels}) < len(labels):
        raise HarZooError(f"A classifier needs at least two classes, all different, not {labels}.")
    return labels
