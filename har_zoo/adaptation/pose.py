"""Evidence from the device's pose, for targets that wear it as a source does, perhaps turned or mirrored."""

from itertools import permutations, product

import numpy as np

from har_zoo.datasets import Windows

# The 48 ways to swap and flip three axes. The first changes nothing.
MOUNTINGS = np.array(
    [np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)],
    np.float32,
)
CONCENTRATION = 15.0  # of the kernel around each source pose: about 15 degrees
OUTLIERS = 0.2
SAME_MOUNTING_BONUS, MIN_FIT = 0.15, 0.3  # in nats a window
MAX_DEVICES, PROBES = 5, 300


def _poses(x: np.ndarray) -> np.ndarray:
    gravity = x[:, :, :3].mean(axis=1)
    return gravity / (np.linalg.norm(gravity, axis=1, keepdims=True) + 1e-9)


def _density(examples: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """How likely each pose is under each class's `examples`, where a uniform spread gives 1."""
    kernels = [np.exp(CONCENTRATION * (poses @ own.T - 1)).mean(axis=1) for own in examples]
    return OUTLIERS + (1 - OUTLIERS) * 2 * CONCENTRATION * np.transpose(kernels)


def pose_likelihood(source: Windows, target_x: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A factor for each target window and class; all 1 if no mounting of any source device explains the target.

    A mounting fits where the poses that it implies agree with the classes that the motion alone suggests.
    """
    known, poses = _poses(source.x), _poses(target_x)
    probes = rng.permutation(len(poses))[:PROBES]

    def examples(rows: np.ndarray, count: int) -> np.ndarray:
        members = (np.flatnonzero(source.y == c) for c in range(chances.shape[1]))
        return np.stack([known[rng.choice(own[rows[own]] if rows[own].any() else own, count)] for own in members])

    def fit(own: np.ndarray, mounting: np.ndarray) -> float:
        density = _density(own, poses[probes] @ mounting)
        joint = (density * chances[probes]).sum(axis=1)
        return float(np.mean(np.log(joint / (density @ chances[probes].mean(axis=0))) + 0.3 * np.log(joint)))

    everything = examples(np.ones(len(source), bool), 120)
    options = [(fit(everything, MOUNTINGS[0]) + SAME_MOUNTING_BONUS, everything, MOUNTINGS[0])]
    for device in np.unique(source.device)[:MAX_DEVICES]:
        own = examples(source.device == device, 30)
        options += [(fit(own, mounting), own, mounting) for mounting in MOUNTINGS]
    best, own, mounting = max(options, key=lambda option: option[0])
    return _density(own, poses @ mounting) if best > MIN_FIT else np.ones_like(chances)
