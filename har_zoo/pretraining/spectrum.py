"""A second target for the masked methods: the whole window's spectrum, foretold from its embedding.

Hidden frames are best predicted from tokens that follow the signal's phase, and the mean of such tokens says little.
Only HART under MAE keeps more than that. Elsewhere the embedding needs a task of its own.
"""

from typing import Any

import numpy as np
from keras import ops

from har_zoo.layers.base import Part, Tensor, as_float32, constant, dense

EDGES = 15  # in equal ratios, which make 12 bands of a window of 128 samples
SILENCE = 1e-5  # the power at which a band counts as empty
# Loudness is shared by all bands and loudness by channel by a dozen, so at full weight they would drown the rest.
CHANNEL_SHARE, WINDOW_SHARE, TYPICAL_LOUDNESS = 0.5, 0.12, -7.0


def band_edges(length: int) -> np.ndarray:
    """In cycles a window. A band holds its lower edge and not its upper one."""
    return np.unique(np.geomspace(1, length // 2 + 1, EDGES).round().astype(int))


def log_band_power(x: Tensor) -> Tensor:
    """`(batch, channels, bands)` of `(batch, time, channels)`."""
    length = x.shape[1]
    edges = band_edges(length)
    cycles = np.arange(1, edges[-1])
    angles = 2 * np.pi * np.arange(length)[:, None] * cycles / length
    bands = (cycles[:, None] >= edges[:-1]) & (cycles[:, None] < edges[1:])
    parts = ops.transpose(x, (0, 2, 1)) @ constant(np.hstack([np.cos(angles), np.sin(angles)]) / length, x)
    return ops.log(ops.square(parts) @ constant(np.vstack([bands, bands]), x) + SILENCE)


def spectrum_targets(x: Tensor) -> Tensor:
    """For each channel of scaled windows, its level and then its bands."""
    power = log_band_power(x)
    channel = ops.mean(power, axis=2, keepdims=True)
    window = ops.mean(channel, axis=1, keepdims=True)
    bands = power - channel + CHANNEL_SHARE * (channel - window) + WINDOW_SHARE * (window - TYPICAL_LOUDNESS)
    return ops.concatenate([2 * ops.mean(x, axis=1)[..., None], bands], axis=-1)


class SpectrumLoss(Part):
    """The squared error of a linear map from the mean token to `spectrum_targets`, times `weight`."""

    def __init__(self, weight: float, width: int, length: int, channels: int, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.weight = weight
        self.predictor = dense(width, channels * len(band_edges(length)), dtype="float32")

    def call(self, tokens: Tensor, scaled: Tensor) -> Tensor:
        predicted = self.predictor(ops.mean(as_float32(tokens), axis=1))
        targets = ops.reshape(spectrum_targets(scaled), (-1, self.predictor.units))
        return self.weight * ops.mean(ops.square(predicted - targets))
