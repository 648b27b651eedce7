"""Changes to windows `(n, samples, 6)`, each with its own value for every window, so that groups can share one."""

import numpy as np
from scipy.spatial.transform import Rotation

from har_zoo import contract

ACCELERATION = np.float32([1, 1, 1, 0, 0, 0])


def log_uniform(rng: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), count)).astype(np.float32)


def turns(rng: np.random.Generator, spread: np.ndarray | float, count: int) -> np.ndarray:
    """Rotation matrices of about `spread` radians around each axis."""
    return Rotation.from_rotvec(rng.normal(size=(count, 3)) * np.reshape(spread, (-1, 1))).as_matrix()


def turned(x: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Where a matrix mirrors, the gyroscope, an axial vector, takes the opposite sign."""
    both = np.zeros((len(x), 6, 6), np.float32)
    both[:, :3, :3], both[:, 3:, 3:] = matrices, matrices * np.linalg.det(matrices)[:, None, None]
    return x @ both


def gravity_of(x: np.ndarray) -> np.ndarray:
    return np.full((1, x.shape[1]), 1 / x.shape[1], np.float32) @ x * ACCELERATION


def cropped(x: np.ndarray, rows: np.ndarray, speed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A window from a random place in each of `x[rows]`, played at `speed`; backwards where that is negative."""
    last, reach = x.shape[1] - 1.001, contract.LENGTH - 1
    speed = np.clip(speed, -last / reach, last / reach)
    start = rng.random(len(rows)) * (last - np.abs(speed) * reach) + np.maximum(-speed, 0) * reach
    at = np.clip(start[:, None] + speed[:, None] * np.arange(contract.LENGTH), 0, last).astype(np.float32)
    below = at.astype(np.int64)
    share, flat = (at - below).astype(np.float32)[..., None], below + x.shape[1] * rows[:, None]
    samples = x.reshape(-1, x.shape[2])
    windows = samples.take(flat, axis=0) * (1 - share) + samples.take(flat + 1, axis=0) * share
    windows[:, :, 3:] *= speed[:, None, None]  # the same turn in less time
    return windows


def scaled(x: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Gentler or more vigorous, with gravity as it was."""
    gravity = gravity_of(x)
    return gravity + (x - gravity) * np.float32(gain).reshape(len(x), 1, -1)


def _resampling(stride: float, smooth: bool) -> np.ndarray:
    """The matrix that samples a window every `stride` samples and brings it back to its rate."""
    times, slow = np.arange(contract.LENGTH), np.arange(0, contract.LENGTH + stride - 1, stride)
    down = np.maximum(0, 1 - np.abs(np.minimum(slow, times[-1])[:, None] - times) / (stride if smooth else 1))
    offset = (times[:, None] - slow) / stride
    up = np.sinc(offset) * np.sinc(offset / 3) * (np.abs(offset) < 3)
    return np.float32(up / up.sum(axis=1, keepdims=True) @ (down / down.sum(axis=1, keepdims=True)))


SLOWER_DEVICES = [_resampling(stride, smooth) for stride in (1.6, 2, 2.5, 4) for smooth in (False, True)]


def on_other_devices(x: np.ndarray, device: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Windows with one `device` number share its rate, its noise, and whether it has a gyroscope."""
    count = device.max() + 1
    has_gyroscope = x[:, 0, 3:].any(axis=1) & (rng.random(count) > 0.25)[device]
    noise = (log_uniform(rng, 0.002, 0.06, count) * (rng.random(count) < 0.5))[device]
    noisy = noise > 0
    spread = noise[noisy, None, None] * np.float32([1, 1, 1, 0.15, 0.15, 0.15])
    x[noisy] += (rng.random(x[noisy].shape, np.float32) - 0.5) * 3.5 * spread
    kind = np.where(rng.random(count) < 0.3, rng.integers(len(SLOWER_DEVICES), size=count), -1)[device]
    for index, matrix in enumerate(SLOWER_DEVICES):
        x[kind == index] = matrix @ x[kind == index]
    x[:, :, :3] *= rng.normal(1, 0.012, (len(x), 1, 3)).astype(np.float32)
    x[~has_gyroscope, :, 3:] = 0
    return x
