"""Finds the way round in which the target's device looks most like the sources', and how alike they then are."""

from collections.abc import Callable
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from sklearn.metrics import pairwise_distances_argmin_min

# The 48 ways to swap and flip three axes. The first changes nothing.
MOUNTINGS = [np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)]
WORTH_TURNING = 0.9  # another mounting has to cut the gap to this share, or its lead may be chance


class Mounting(NamedTuple):
    axes: np.ndarray  # what the target's channels are multiplied by
    is_turned: bool
    gap: float  # from a target window to the nearest source window, where a source's class has a spread of 1


def channel_matrix(mounting: np.ndarray, channels: int) -> np.ndarray:
    """In a mirror the gyroscope, an axial vector, takes the opposite sign."""
    return block_diag(mounting, mounting * np.linalg.det(mounting), mounting)[:channels, :channels].astype(np.float32)


def find_mounting(
    pose_of: Callable[[np.ndarray], np.ndarray], probes: np.ndarray, source_poses: np.ndarray, group: np.ndarray
) -> Mounting:
    """`pose_of` embeds windows such as the target's `probes`. `group` numbers each source device's classes."""
    matrices = [channel_matrix(mounting, probes.shape[2]) for mounting in MOUNTINGS]
    poses = pose_of(np.concatenate([probes @ matrix for matrix in matrices]))
    spread = np.sqrt(np.mean([source_poses[group == each].var(axis=0).sum() for each in np.unique(group)]))
    distances = pairwise_distances_argmin_min(poses, source_poses)[1].reshape(len(matrices), -1).mean(axis=1)
    best = int(distances.argmin()) if distances.min() < WORTH_TURNING * distances[0] else 0
    return Mounting(matrices[best], best > 0, float(distances[best] / (spread + 1e-9)))
