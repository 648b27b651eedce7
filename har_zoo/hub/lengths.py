"""A trained model's weights on windows of another length."""

from dataclasses import replace

import keras
import numpy as np

from har_zoo.contract import LONGEST_WINDOW_S, RATE, SHORTEST_WINDOW_S
from har_zoo.errors import HarZooError
from har_zoo.hub import weights
from har_zoo.models import Classifier
from har_zoo.models.anywear import FirstAnywear
from har_zoo.models.base import Encoder
from har_zoo.models.classifier import encoder_of
from har_zoo.models.encoders import known_rate, window_shape
from har_zoo.training import seeded


def with_length(model: keras.Model, length: int) -> keras.Model:
    """`model` itself if it takes `length` samples, and otherwise a twin that does. The twin's card has no scores."""
    if length == window_shape(model)[0]:
        return model
    rate = known_rate(model) or RATE
    if not isinstance(length, int | np.integer) or not SHORTEST_WINDOW_S * rate <= length <= LONGEST_WINDOW_S * rate:
        raise HarZooError(
            f"A window must last {SHORTEST_WINDOW_S} to {LONGEST_WINDOW_S} s, which is a whole number of samples from "
            f"{SHORTEST_WINDOW_S * rate:g} to {LONGEST_WINDOW_S * rate:g}, not {length}."
        )
    encoder = encoder_of(model)
    if not (isinstance(encoder, Encoder) and isinstance(model, Encoder | Classifier)):
        raise HarZooError("A model with layers of your own takes only the length that it was built for.")
    with seeded(0):
        twin = _resized(encoder, int(length))
        if isinstance(model, Classifier):
            if twin.output_shape != encoder.output_shape:
                raise HarZooError(f"This classifier's head does not fit windows of {length}. Fine-tune it on them.")
            twin = Classifier(twin, model.classes, model.setting("hidden"), model.setting("dropout"))
            twin.head.set_weights(model.head.get_weights())
    if card := model.card:
        described = card.input | {"shape": [int(length), window_shape(model)[1]]}
        twin.card = encoder_of(twin).card = replace(card, input=described, scores={}, sha256="")
    return twin


def _resized(encoder: Encoder, length: int) -> Encoder:
    twin = encoder.from_config(encoder.get_config() | {"length": length})
    arrays, wanted = weights.as_arrays(encoder, "float32"), weights.weights_by_path(twin)
    for path, array in arrays.items():
        if array.shape == tuple(wanted[path].shape):
            continue
        if path.endswith("/positions"):  # each frame takes those of the frame at the same share of the window
            arrays[path] = array[np.linspace(0, len(array) - 1, wanted[path].shape[0]).round().astype(int)]
        elif isinstance(encoder, FirstAnywear) and array.size > np.prod(wanted[path].shape):
            # Under 1.44 s, the slowest random kernels no longer fit. They come last in their blocks.
            arrays[path] = array[: wanted[path].shape[0]] if array.ndim > 1 else array[_kept_columns(encoder, twin)]
        else:
            raise HarZooError(f"This model was trained on windows too short to give it weights for {length} samples.")
    weights.assign(twin, arrays)
    return twin


def _kept_columns(longer: FirstAnywear, shorter: FirstAnywear) -> np.ndarray:
    fixed = [name for name in longer.features.widths if name != "learned"]
    return np.concatenate([np.arange(longer.features.widths[name]) < shorter.features.widths[name] for name in fixed])
