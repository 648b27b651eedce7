"""From windows to activities: what a timeline and a live classifier share."""

import os
from typing import Any

import numpy as np

from har_zoo.contract import CHANNELS, LONGEST_WINDOW_S, OWN_UNITS, RATE, SHORTEST_WINDOW_S
from har_zoo.errors import HarZooError
from har_zoo.hub.light import LightClassifier, has_light_twin

DEFAULT_MODEL = "anywear_activity"
MIN_CONFIDENCE = 0.4
UNKNOWN, NOT_WORN = "unknown", "not_worn"
WINDOW_LENGTHS = range(round(SHORTEST_WINDOW_S * RATE), round(LONGEST_WINDOW_S * RATE) + 1)
SMOOTHING = np.array([1, 2, 3, 2, 1])  # over neighbouring windows: 7.7 s in all, for windows of 2.56 s
# A window unlike anything taught keeps this share of its probabilities, and so lacks the confidence for a name.
NOVEL_WEIGHT = 0.01
REACH = len(SMOOTHING) // 2


def load_classifier(model: Any) -> Any:
    """A model that can label recordings.

    Args:
        model: A hub name, a folder, a Keras classifier or a fitted `ActivityClassifier`.

    Example:
        model = load_classifier("anywear_activity")
    """
    # These load Keras, which a summary does not need.
    from har_zoo.hub.store import as_classifier
    from har_zoo.models.encoders import known_rate

    given, model = model, as_classifier(model)
    name = given if isinstance(given, str | os.PathLike) else model.name
    (length, channels), rate = model.window_shape, known_rate(model) or RATE
    if length not in WINDOW_LENGTHS or (channels, rate) != (CHANNELS, RATE):
        raise HarZooError(
            f"{name} takes {length} samples of {channels} channels at {rate:g} Hz, which recordings do not give. "
            f"Use a model of {CHANNELS} channels at {RATE:g} Hz, with windows of 1 to 10 s."
        )
    if model.card and model.card.input.get("units") == OWN_UNITS:
        raise HarZooError(
            f"{name} was trained on windows in other units than m/s^2 with gravity, so it cannot label recordings. "
            "Train it on windows as har_zoo gives them."
        )
    return model


def quickest_classifier(model: Any) -> Any:
    """`load_classifier`, without Keras where the hub has the model's export."""
    if isinstance(model, LightClassifier):
        return model
    return LightClassifier(model) if has_light_twin(model) else load_classifier(model)


def check_confidence(min_confidence: float) -> None:
    if not 0 <= min_confidence <= 1:
        raise HarZooError(f"The minimum confidence must be from 0 to 1, not {min_confidence}.")


def check_gyroscope(model: Any, has_gyroscope: bool, source: str) -> None:
    if model.card and model.card.input.get("gyroscope") == "required" and not has_gyroscope:
        raise HarZooError(
            f"{source} has no gyroscope, and this model was trained only with one. "
            f"Record with it, train on recordings without it, or use {DEFAULT_MODEL}."
        )


def activities(model: Any) -> list[str]:
    """The names of the numbers that `decide` gives, and last, `not_worn`."""
    return [*map(str, model.classes), UNKNOWN, NOT_WORN]


def class_probabilities(model: Any, windows: np.ndarray) -> np.ndarray:
    """`(n, classes)` for windows in the input contract. Every label, live or not, comes from here."""
    if isinstance(model, LightClassifier):
        return model.predict_vetted(windows)
    from har_zoo.models.classifier import with_novelty

    if (both := with_novelty(model)) is None:
        return model.predict_vetted(windows)
    chances, novelty = np.split(both.predict_vetted(windows), [-1], axis=1)
    return np.where(novelty > 1, NOVEL_WEIGHT * chances, chances)


def decide(chances: np.ndarray, worn: np.ndarray, min_confidence: float) -> tuple[np.ndarray, np.ndarray]:
    """Each of these consecutive windows' activity and confidence, after smoothing over those that are `worn`."""
    count, classes = chances.shape
    padded = np.pad(chances.astype(np.float64) * worn[:, None], [(REACH, REACH), (0, 0)])
    present = np.pad(worn, REACH)
    total, weights = np.zeros((count, classes)), np.zeros(count)
    for offset, weight in enumerate(SMOOTHING):
        total += weight * padded[offset : offset + count]
        weights += weight * present[offset : offset + count]
    confidence = total.max(axis=1) / np.maximum(weights, 1)
    activity = np.where(confidence >= min_confidence, total.argmax(axis=1), classes)
    return np.where(worn, activity, classes + 1), np.where(worn, confidence, 1.0)
