"""The fixed part of anywear: features that need no training, and so suit activities that training never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from keras import initializers, ops

from har_zoo import backend
from har_zoo.layers.base import Part, Shape, Tensor, constant
from har_zoo.models.anywear.gravity import along_time, centre, compress, dot, lowering_matrix, unit

BLOCKS = (
    *("spectrum", "incline", "unsigned_axes", "axis_spectrum", "shape"),
    *("pose", "sway", "axes", "kernels", "unsigned_kernels"),
)


@dataclass(frozen=True)
class DescriptorSizes:
    """The settings of the descriptors. They are saved in the model's config."""

    band_edges_hz: Sequence[float] = (0.2, 0.6, 1.0, 1.4, 1.8, 2.2, 2.6, 3.0, 3.7, 4.5, 5.7, 7.2, 9.2, 12.5, 17.0, 25.1)
    noise_floor: Sequence[float] = (0.01, 0.003)  # below these, in m/s² and rad/s, devices differ by noise alone
    pose_waves: int = 32
    kernels: int = 96
    kernel_taps: int = 9
    kernel_positions: int = 24
    kernel_lowerings: Sequence[int] = (1, 2, 4, 8)
    early_stages: int = 3  # of the network, whose mean outputs join the descriptors
    # Random cosines of the first blocks let a linear head weigh the motion and the pose together.
    interacting_blocks: int = 4
    interactions: int = 384


def _band_matrices(length: int, rate: float, edges_hz: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """A tapered DFT, and the matrix that sums its squares into bands."""
    hertz = np.arange(1, length // 2 + 1) * rate / length
    angle = 2 * np.pi * np.arange(length)[:, None] * hertz / rate
    taper = np.sin(np.pi * (np.arange(length)[:, None] + 0.5) / length)
    bands = np.digitize(hertz, edges_hz)[:, None] == np.arange(1, len(edges_hz))
    return np.hstack([np.cos(angle), np.sin(angle)]) * taper * 2 / length, bands


def _flat(x: Tensor) -> Tensor:
    return ops.reshape(x, (-1, x.shape[1] * x.shape[2]))


class Descriptors(Part):
    """Windows to blocks of features. `spectrum` and `shape` ignore the device's angle; the rest record it.

    The unsigned blocks, `incline`, `sway` and `axis_spectrum` stay the same when the device is worn upside down.
    """

    def __init__(self, length: int, channels: int, rate: float, sizes: DescriptorSizes, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.taps, self.positions = sizes.kernel_taps, sizes.kernel_positions
        self.sensors = min(channels // 3, 2)
        self.transform, self.bands = _band_matrices(length, rate, sizes.band_edges_hz)
        self.floor = np.array(sizes.noise_floor[: self.sensors], np.float32)
        self.lowerings = [
            lowering_matrix(length, factor) for factor in sizes.kernel_lowerings if length >= self.taps * factor
        ]
        # Random, and saved as weights, so that a model never depends on a generator's future output.
        normal, inputs = initializers.RandomNormal(stddev=1.0), 3 * self.sensors * self.taps
        self.waves = self.add_weight((3, sizes.pose_waves), normal, trainable=False, name="waves")
        self.kernels = self.add_weight(
            (len(self.lowerings), inputs + 1, sizes.kernels),
            partial(_sparse_kernels, self.taps),
            trainable=False,
            name="kernels",
        )
        shapes = backend.output_shapes(self.blocks, (1, length, channels))
        self.widths = {name: width for name, (_, width) in zip(BLOCKS, shapes, strict=True)}

    def call(self, x: Tensor) -> Tensor:
        return ops.concatenate(self.blocks(x), axis=1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], sum(self.widths.values())

    def blocks(self, x: Tensor) -> list[Tensor]:
        """In the order of `BLOCKS`."""
        x = ops.transpose(x[:, :, : 3 * self.sensors], (0, 2, 1))
        up, motion = unit(ops.mean(x[:, :3], axis=2, keepdims=True)), centre(x)
        sensors = ops.split(motion, self.sensors, axis=1)
        vertical = ops.concatenate([dot(sensor, up) for sensor in sensors], axis=1)
        angles = 2.5 * ops.matmul(_flat(up), self.waves)
        real, imaginary = ops.split(along_time(ops.concatenate([vertical, motion], axis=1), self.transform), 2, axis=2)
        power, axes = along_time(real * real + imaginary * imaginary, self.bands), self._axes(motion)
        above, below = self._kernel_responses(motion)
        return [
            self._spectrum(power),
            ops.concatenate([_flat(up * ops.transpose(up, (0, 2, 1))), ops.abs(_flat(up))], axis=1),  # incline
            ops.abs(axes),  # unsigned_axes
            self._axis_spectrum(power[:, self.sensors :]),
            self._shape(sensors, vertical),
            ops.concatenate([4 * _flat(up), ops.sin(angles), ops.cos(angles)], axis=1),  # pose
            self._sway(x[:, :3]),
            axes,
            above,  # kernels
            above + below,  # unsigned_kernels
        ]

    def _noise_by_axis(self, like: Tensor) -> Tensor:
        """The power of the noise, with a row for each axis of each sensor."""
        return constant(np.repeat(self.floor, 3)[:, None] ** 2, like)

    def _noise_by_part(self, like: Tensor) -> Tensor:
        """The same, with a row for each sensor's vertical part and then one for each sensor's remainder."""
        return constant(np.tile(self.floor, 2)[:, None] ** 2, like)

    def _axis_spectrum(self, power: Tensor) -> Tensor:
        """Each axis's share of its sensor's power, in wide bands."""
        wide = np.arange(power.shape[2])[:, None] // 3 == np.arange(power.shape[2] // 3)
        logs = ops.log(along_time(power, wide) + self._noise_by_axis(power) / 4)
        logs = ops.reshape(logs, (-1, self.sensors, 3, wide.shape[1]))
        return ops.reshape(logs - ops.mean(logs, axis=2, keepdims=True), (-1, power.shape[1] * wide.shape[1]))

    def _spectrum(self, power: Tensor) -> Tensor:
        """Log power in each band, of each sensor's vertical and horizontal part."""
        upright = power[:, : self.sensors]
        total = ops.sum(ops.reshape(power[:, self.sensors :], (-1, self.sensors, 3, power.shape[2])), axis=2)
        floor = self._noise_by_part(power) / 4
        return _flat(ops.log(ops.concatenate([upright, ops.relu(total - upright)], axis=1) + floor))

    def _shape(self, sensors: list[Tensor], vertical: Tensor) -> Tensor:
        """How peaked and lopsided the motion is, whatever its size."""
        sizes = ops.concatenate([ops.sqrt(dot(sensor, sensor) + 1e-12) for sensor in sensors], axis=1)
        signals = ops.concatenate([vertical, sizes], axis=1)
        z = signals * ops.rsqrt(ops.mean(signals * signals, axis=2, keepdims=True) + self._noise_by_part(signals))
        change = z[:, :, 2:] - z[:, :, :-2]
        views = (z * z * z, ops.abs(z), ops.tanh(3 * z), ops.abs(change), change * change * change)
        extremes = [ops.max(z, axis=2), ops.min(z, axis=2)]
        return compress(ops.concatenate([*(ops.mean(view, axis=2) for view in views), *extremes], axis=1))

    def _axes(self, motion: Tensor) -> Tensor:
        """How the motion lies along the device's own axes."""
        variance = ops.mean(motion * motion, axis=2, keepdims=True) + self._noise_by_axis(motion)
        z = motion * ops.rsqrt(variance)
        correlation = _flat(z @ ops.transpose(z, (0, 2, 1))) / z.shape[2]
        axes = z.shape[1]
        rows, columns = np.triu_indices(axes, 1)
        above_diagonal = constant(np.eye(axes * axes)[:, rows * axes + columns], z)
        skew = compress(ops.mean(z * z * z, axis=2))
        return ops.concatenate([2 * correlation @ above_diagonal, skew, ops.log(_flat(variance)) / 2], axis=1)

    def _sway(self, acc: Tensor) -> Tensor:
        """How far the device's tilt ranges within the window."""
        tilt = unit(along_time(acc, lowering_matrix(acc.shape[2], acc.shape[2] // 8)))
        spread = ops.sqrt(ops.mean(ops.square(centre(tilt)), axis=2) + 1e-10)
        return ops.concatenate(
            [ops.min(ops.abs(tilt), axis=2), ops.max(ops.abs(tilt), axis=2), ops.log(0.01 + spread) / 3], axis=1
        )

    def _kernel_responses(self, motion: Tensor) -> list[Tensor]:
        """As in MiniRocket, the share of the time that each random kernel is over its threshold; then its negative."""
        gains = constant(np.repeat([3, 8][: self.sensors], 3)[:, None], motion)
        motion, responses = compress(motion * gains), []
        for lowering, kernel in zip(self.lowerings, ops.unstack(ops.convert_to_tensor(self.kernels))):
            last = lowering.shape[1] - self.taps
            starts = np.unique(np.linspace(0, last, self.positions).round().astype(int))
            patches = along_time(motion, lowering[:, (starts[:, None] + np.arange(self.taps)).ravel()])
            patches = ops.transpose(ops.reshape(patches, (-1, motion.shape[1], len(starts), self.taps)), (0, 2, 1, 3))
            response = ops.reshape(patches, (-1, motion.shape[1] * self.taps)) @ kernel[:-1]
            response = ops.reshape(response, (-1, len(starts), kernel.shape[1]))
            responses.append([ops.mean(ops.clip(kernel[-1] + sign * response, 0.0, 1.0), axis=1) for sign in (1, -1)])
        return [ops.concatenate(side, axis=1) for side in zip(*responses)]


def _sparse_kernels(length: int, shape: Shape, dtype: Any = None) -> np.ndarray:
    """Zero-mean kernels on one or two channels each. The last row holds their thresholds."""
    rng = np.random.default_rng(0)
    scales, channels, count = shape[0], (shape[1] - 1) // length, shape[2]
    taps = rng.normal(size=(scales, channels, length, count))
    taps -= taps.mean(axis=2, keepdims=True)
    taps *= (rng.integers(channels, size=(2, scales, 1, 1, count)) == np.arange(channels)[:, None, None]).any(axis=0)
    taps = taps.reshape(scales, -1, count)
    taps *= 2 / np.linalg.norm(taps, axis=1, keepdims=True)
    return np.concatenate([taps, rng.normal(0, 1.2, (scales, 1, count))], axis=1).astype(np.float32)
