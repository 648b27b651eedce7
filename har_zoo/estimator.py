"""The scikit-learn interface."""

import os
from functools import cache
from typing import Any, Self

import keras
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from har_zoo import contract
from har_zoo.datasets import Windows
from har_zoo.errors import HarZooError
from har_zoo.finetuning import finetune
from har_zoo.hub.catalogue import list_pretrained
from har_zoo.hub.store import load_pretrained
from har_zoo.models import Classifier
from har_zoo.models.classifier import encoder_of

# A grid search fits many times from one hub model. Each fit works on a copy.
_hub_model = cache(load_pretrained)


class ActivityClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Classifies windows `(n, 128, 6)` in the input contract, from one labelled window a class upwards.

    `encoder` is a hub name, a saved model's folder or a Keras model. If `frozen`, only a linear head is fitted;
    otherwise the whole model is then trained for `epochs` (by default, a number that suits the data's size).
    """

    def __init__(
        self, encoder: Any = "anywear", frozen: bool = True, epochs: int | None = None, random_state: Any = None
    ) -> None:
        self.encoder = encoder
        self.frozen = frozen
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        x, labels = contract.check_windows(X), column_or_1d(y, warn=True)
        try:
            classes, indices = np.unique(labels, return_inverse=True)
        except TypeError as error:
            raise HarZooError("Labels must be all of one type, with none missing.") from error
        if any(label != label for label in classes):
            raise HarZooError("Some labels are NaN. Drop those windows.")
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        data = Windows(x, indices, classes=classes.tolist())
        self.model_ = finetune(self._load(), data, frozen=self.frozen, head="linear", epochs=self.epochs, seed=seed)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.to_keras().predict(self.model_.check(X), verbose=0)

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

    def _load(self) -> keras.Model:
        if isinstance(self.encoder, str | os.PathLike):
            return _hub_model(str(self.encoder)) if self.encoder in list_pretrained() else load_pretrained(self.encoder)
        return encoder_of(self.encoder)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
