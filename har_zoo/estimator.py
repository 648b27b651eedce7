"""The scikit-learn interface."""

from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from har_zoo import contract
from har_zoo.datasets import Windows
from har_zoo.datasets.labels import encode_labels
from har_zoo.finetuning import finetune
from har_zoo.hub.catalogue import list_pretrained
from har_zoo.hub.store import as_model, load_pretrained
from har_zoo.models import Classifier
from har_zoo.models.encoders import known_rate

# A grid search fits many times from one hub model. Each fit works on a copy.
_hub_model = cache(load_pretrained)


class ActivityClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A scikit-learn classifier of windows `(n, 128, 6)` in the input contract, from one label a class upwards.

    Args:
        encoder: A hub name, a saved model's folder or a Keras model.
        frozen: If so, only a linear head is fitted. Otherwise the whole model is then trained.
        epochs: Of that training. By default, a number that suits the data's size.
        random_state: As in scikit-learn.

    Example:
        accuracy = har_zoo.ActivityClassifier().fit(few.x, few.y).score(test.x, test.y)
    """

    def __init__(
        self, encoder: Any = "anywear", frozen: bool = True, epochs: int | None = None, random_state: Any = None
    ) -> None:
        self.encoder = encoder
        self.frozen = frozen
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        classes, indices = encode_labels(column_or_1d(y, warn=True))
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        is_hub_name = isinstance(self.encoder, str) and self.encoder in list_pretrained()
        encoder = _hub_model(self.encoder) if is_hub_name else as_model(self.encoder)
        # A bare array has no rate of its own.
        data = Windows(contract.check_windows(X), indices, classes=classes, rate=known_rate(encoder) or contract.RATE)
        self.model_ = finetune(encoder, data, frozen=self.frozen, head="linear", epochs=self.epochs, seed=seed)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.to_keras().predict_vetted(self.model_.check(X))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def transform(self, X: Any) -> np.ndarray:
        """The embeddings of `X`."""
        return self.to_keras().encoder.predict(self.model_.check(X), verbose=0)

    def to_keras(self) -> Classifier:
        """The fitted Keras model, which `save_pretrained` and `export` take."""
        check_is_fitted(self)
        return self.model_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
