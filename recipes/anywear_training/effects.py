"""What the corpus lacks, made from what it has: a phone in a hand, a shuffle, and a bicycle on a real road."""

import numpy as np
from scipy import ndimage, signal

from anywear_training.changes import gravity_of, log_uniform, turned, turns
from har_zoo import contract


def _per_window(values: np.ndarray) -> np.ndarray:
    return np.float32(values)[:, None, None]


def _smoothed(motion: np.ndarray, rng: np.random.Generator, samples: float) -> np.ndarray:
    """Each window somewhere between itself and a blur over `samples`, as a body passes on a jolt."""
    share = _per_window(rng.random(len(motion)))
    return motion * (1 - share) + _slow_part(motion, samples) * share


def held(x: np.ndarray, rng: np.random.Generator, widest: float = 0.5) -> np.ndarray:
    """The trunk's motion as a hand passes it on: smoothed, with a slow wobble of the wrist of up to `widest` rad/s."""
    gravity = gravity_of(x)
    motion = _smoothed(x - gravity, rng, 2)
    motion[..., 3:] *= _per_window(log_uniform(rng, 0.4, 2, len(x)))
    band = signal.butter(2, (0.2, 2.5), "bandpass", fs=contract.RATE, output="sos")
    noise = signal.sosfilt(band, rng.standard_normal((len(x), 2 * x.shape[1], 3)), axis=1)[:, x.shape[1] :]
    wobble = np.float32(noise / noise.std()) * _per_window(log_uniform(rng, widest / 25, widest, len(x)))
    angle = np.cumsum(wobble, axis=1) / contract.RATE
    leaning = np.cross(gravity[..., :3], angle - angle.mean(axis=1, keepdims=True))
    wobble *= _has_gyroscope(x)
    return gravity + motion + np.concatenate([leaning, wobble], axis=2)


def _slow_part(motion: np.ndarray, samples: float) -> np.ndarray:
    return np.float32(ndimage.gaussian_filter1d(np.eye(motion.shape[1]), samples, axis=0)) @ motion


def shuffled(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Feet that barely leave the floor: the jolts and the sway stay, while the bounce and the swing mostly go."""
    gravity = gravity_of(x)
    up = gravity[..., :3] / np.linalg.norm(gravity[..., :3], axis=2, keepdims=True)
    slow = _slow_part(x - gravity, 2.5)
    jolts = (x - gravity - slow) * _per_window(log_uniform(rng, 0.6, 1.6, len(x)))
    bounce = slow[..., :3] @ up.transpose(0, 2, 1) * up
    slow[..., :3] -= bounce * _per_window(rng.uniform(0.5, 1, len(x)))
    return gravity + jolts + slow * _per_window(log_uniform(rng, 0.35, 1.1, len(x)))


def _wandering(rng: np.random.Generator, shape: tuple[int, ...], strongest: float) -> np.ndarray:
    """Slow random motion, a second or so to each change, with a spread of up to `strongest`."""
    wander = _slow_part(rng.standard_normal(shape, np.float32), 18)
    return wander / wander.std() * _per_window(strongest * rng.random(shape[0]) ** 2)


def gesturing(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An arm that drifts and twists while its owner walks."""
    turning = _wandering(rng, x[..., 3:].shape, 1.3)
    angle = np.cumsum(turning, axis=1) / contract.RATE
    half = (angle - angle.mean(axis=1, keepdims=True)) / 2
    swung = np.cross(x[..., :3], half)
    acc = x[..., :3] + 2 * (swung + np.cross(swung, half)) / (1 + np.sum(half * half, axis=2, keepdims=True))
    return leaning(np.concatenate([acc, x[..., 3:] + turning * _has_gyroscope(x)], axis=2), rng, 0.25)


def in_everyday_life(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For any moving wearer: a firmer or a looser fit, and a route with corners."""
    gravity, slow = gravity_of(x), _slow_part(x, 1.5)
    x = slow + (x - slow) * _per_window(rng.lognormal(0, 0.35, len(x)))
    x[..., 3:] += _wandering(rng, (*x.shape[:2], 1), 0.8) * gravity[..., :3] / contract.GRAVITY * _has_gyroscope(x)
    return x


def _has_gyroscope(x: np.ndarray) -> np.ndarray:
    return x[:, :1, 3:].any(axis=2, keepdims=True)


def leaning(x: np.ndarray, rng: np.random.Generator, spread: float) -> np.ndarray:
    """The motion turned against gravity, as on a limb that hangs otherwise."""
    gravity = gravity_of(x)
    return gravity + turned(x - gravity, turns(rng, spread, len(x)))


def shaken(x: np.ndarray, ride: np.ndarray, rng: np.random.Generator, strength: tuple[float, float]) -> np.ndarray:
    """`x` with the vibration of the windows `ride`, whose vertical becomes its own."""
    gravity = gravity_of(ride)
    matrices = _upright_frames(gravity[:, 0, :3], rng).transpose(0, 2, 1) @ _upright_frames(
        gravity_of(x)[:, 0, :3], rng
    )
    shaking = _smoothed(turned(ride - gravity, matrices), rng, 1) * _per_window(log_uniform(rng, *strength, len(x)))
    shaking[..., 3:] *= _has_gyroscope(x)
    return x + shaking


def _upright_frames(gravity: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows of two level directions, chosen at random, and up."""
    up = gravity / np.linalg.norm(gravity, axis=1, keepdims=True)
    level = np.cross(up, rng.normal(size=up.shape))
    level /= np.linalg.norm(level, axis=1, keepdims=True)
    return np.stack([level, np.cross(up, level), up], axis=1)
