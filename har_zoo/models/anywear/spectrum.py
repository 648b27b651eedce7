"""How strong the motion is at each frequency, along gravity and across it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops

from har_zoo.layers.base import Part, Shape, Tensor, constant
from har_zoo.models.anywear.gravity import along_time, centre, dot, unit


def _band_matrices(length: int, rate: float, centres_hz: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """A tapered DFT, and overlapping bands that sum its squares to the same power at any length of window."""
    period = max(length, round(rate / centres_hz[0]))  # a short window is padded, so that no band is empty
    hertz = np.arange(1, period // 2 + 1) * rate / period
    angle = 2 * np.pi * np.arange(length)[:, None] * hertz / rate
    taper = np.sin(np.pi * (np.arange(length)[:, None] + 0.5) / length)
    transform = np.hstack([np.cos(angle), np.sin(angle)]) * taper * 2 / np.sqrt(length * period)
    bands = np.stack([np.interp(hertz, centres_hz, peak) for peak in np.eye(len(centres_hz))], axis=1)
    return transform, bands


class Spectrum(Part):
    """What the convolutions cannot show: motion too faint or too fast for them.

    `spectrum` is the log power in each band, of each sensor's vertical and horizontal part. `axes` is each axis's
    share of its sensor's power, in wide bands.
    """

    def __init__(
        self,
        length: int,
        channels: int,
        rate: float,
        centres_hz: Sequence[float],
        noise: Sequence[float],
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.sensors = min(channels // 3, 2)
        self.transform, self.bands = _band_matrices(length, rate, centres_hz)
        self.noise = np.square(noise[: self.sensors])
        self.wide_bands = np.add.reduceat(self.bands, np.arange(0, len(centres_hz), 3), axis=1)
        self.widths = {
            "spectrum": 2 * self.sensors * len(centres_hz),
            "axes": 3 * self.sensors * self.wide_bands.shape[1],
        }

    def call(self, x: Tensor) -> Tensor:
        x = ops.transpose(x[:, :, : 3 * self.sensors], (0, 2, 1))
        up = unit(ops.mean(x[:, :3], axis=2, keepdims=True))
        waves = along_time(centre(x), self.transform)
        sensors = ops.split(waves, self.sensors, axis=1)
        vertical = ops.concatenate([ops.square(dot(sensor, up)) for sensor in sensors], axis=1)
        total = ops.concatenate([dot(sensor, sensor) for sensor in sensors], axis=1)
        parts = ops.concatenate([vertical, ops.relu(total - vertical)], axis=1)
        spectrum = _log_power(parts, self.bands, np.tile(self.noise, 2))
        axes = _log_power(waves * waves, self.wide_bands, np.repeat(self.noise, 3))
        axes = ops.reshape(axes, (-1, self.sensors, 3, axes.shape[2]))
        shares = axes - ops.mean(axes, axis=2, keepdims=True)
        flat = [ops.reshape(block, (-1, width)) for block, width in zip((spectrum, shares), self.widths.values())]
        return ops.concatenate(flat, axis=1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], sum(self.widths.values())


def _log_power(squares: Tensor, bands: np.ndarray, noise: np.ndarray) -> Tensor:
    real, imaginary = ops.split(squares, 2, axis=2)
    return ops.log(1 + along_time(real + imaginary, bands) / constant(noise[:, None], squares)) / 4
