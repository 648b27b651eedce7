"""Finds signals that share samples, though one was trimmed, rounded, converted or resampled.

Landmarks are the peaks of the acceleration's size. Those that look alike in two signals are candidates, and a
candidate counts if the fine detail around it is the same too, which it never is for two real repetitions.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import scipy  # which loads each of its slow parts on first use

from har_zoo.datasets.windows import Windows

# In samples. A landmark is described by the coarse shape around it, and verified by the detail.
COARSE_BLUR, FINE_BLUR, PEAK_SPACING = 3.0, 1.5, 25
SHAPE = np.arange(-24, 25, 6)
DETAIL = np.arange(-96, 97)
FEWEST_SAMPLES = 80  # of detail, where a signal ends near the landmark
# As shares of the signal's own variation.
SHAPE_TOLERANCE, DETAIL_TOLERANCE = 0.06, 0.1
NEIGHBOURS, TRIES = 4, 40  # for each landmark, and for each pair of signals
FLAT = 1e-4  # m/s² of detail under which a signal is a constant
CHUNK = 4096


def continuous_runs(x: np.ndarray) -> np.ndarray:
    """Numbers the windows by the unbroken run of half-overlapping windows that each belongs to."""
    half = x.shape[1] // 2
    continues = (x[1:, 0] == x[:-1, half]).all(axis=1) & (x[1:, half - 1] == x[:-1, 2 * half - 1]).all(axis=1)
    return np.r_[0, np.cumsum(~continues)]


def shared_pairs(x: np.ndarray, owner: np.ndarray) -> list[tuple[int, int]]:
    """The pairs of owners, given as a number for each window, whose windows share samples."""
    run = continuous_runs(x)
    firsts = np.flatnonzero(np.r_[True, (np.diff(run) != 0) | (np.diff(owner) != 0)])
    sizes = [_size_of_acceleration(x[first:last]) for first, last in zip(firsts, [*firsts[1:], len(x)])]
    owners = owner[firsts]
    pairs: set[tuple[int, int]] = set()
    tries: dict[tuple[int, int], int] = {}
    for (one, here), (other, there) in _candidates(sizes, owners):
        pair = int(min(owners[one], owners[other])), int(max(owners[one], owners[other]))
        tries[one, other] = tries.get((one, other), 0) + 1
        if pair not in pairs and tries[one, other] <= TRIES and _same_detail(sizes[one], here, sizes[other], there):
            pairs.add(pair)
    return sorted(pairs)


def joined(count: int, pairs: Iterable[Sequence[int]]) -> np.ndarray:
    """A group for each of `count` owners, such that the two of each pair are in one."""
    first, second = np.array(list(pairs), int).reshape(-1, 2).T
    links = scipy.sparse.coo_matrix((np.ones(len(first)), (first, second)), shape=(count, count))
    return scipy.sparse.csgraph.connected_components(links, directed=False)[1]


def groups_of_subjects(data: Windows) -> np.ndarray:
    """A group for each window: its subject, together with every subject that it shares samples with."""
    number = np.unique(data.subject, return_inverse=True)[1]
    # One dataset's person 3 is not another's, but users' own sets may well share people.
    is_public = np.array([origin.test_subjects is not None for origin in data.origins] or [False])
    dataset = np.where(is_public[data.origin], data.origin, -1)
    subjects, owner = np.unique(np.c_[dataset, number], axis=0, return_inverse=True)
    return joined(len(subjects), shared_pairs(data.x, owner.ravel()))[owner.ravel()]


def _size_of_acceleration(run: np.ndarray) -> np.ndarray:
    half = run.shape[1] // 2
    parts = [np.linalg.norm(run[i : i + CHUNK, :half, :3], axis=2).ravel() for i in range(0, len(run), CHUNK)]
    return np.concatenate([*parts, np.linalg.norm(run[-1, half:, :3], axis=1)])


def _landmarks(size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the peaks are, to a fraction of a sample, and the shape around each at unit length."""
    smooth = scipy.ndimage.gaussian_filter1d(size.astype(np.float64), COARSE_BLUR)
    is_peak = smooth == scipy.ndimage.maximum_filter1d(smooth, PEAK_SPACING)
    peaks = np.flatnonzero(is_peak[SHAPE[-1] : -SHAPE[-1]]) + SHAPE[-1]
    bend = smooth[peaks - 1] - 2 * smooth[peaks] + smooth[peaks + 1]
    peaks, bend = peaks[bend < -1e-7], bend[bend < -1e-7]
    places = peaks + (smooth[peaks - 1] - smooth[peaks + 1]) / (2 * bend)
    shapes = np.interp(places[:, None] + SHAPE, np.arange(len(smooth)), smooth)
    shapes -= shapes.mean(axis=1, keepdims=True)
    return places, shapes / (np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-12)


def _candidates(sizes: list[np.ndarray], owners: np.ndarray) -> Iterator[tuple[tuple[int, float], tuple[int, float]]]:
    """Landmarks of different owners that look alike, the likest first, each as its signal and its place."""
    found = [_landmarks(size) for size in sizes]
    signal = np.repeat(np.arange(len(sizes)), [len(places) for places, _ in found])
    places, shapes = (np.concatenate(column) for column in zip(*found))
    if len(places) < 2:
        return
    gaps, nearest = scipy.spatial.KDTree(shapes).query(shapes, NEIGHBOURS + 1, distance_upper_bound=SHAPE_TOLERANCE)
    one, rank = np.nonzero(np.isfinite(gaps))
    other = nearest[one, rank]
    crosses = owners[signal[one]] != owners[signal[other]]
    for match in np.flatnonzero(crosses)[np.argsort(gaps[one, rank][crosses], kind="stable")]:
        yield (signal[one[match]], places[one[match]]), (signal[other[match]], places[other[match]])


def _same_detail(first: np.ndarray, here: float, second: np.ndarray, there: float) -> bool:
    edge = 3 * FINE_BLUR
    earliest, latest = edge - min(here, there), min(len(first) - here, len(second) - there) - edge
    offsets = DETAIL[(earliest <= DETAIL) & (latest >= DETAIL)]
    if len(offsets) < min(FEWEST_SAMPLES, min(len(first), len(second)) - 3 * edge):
        return False
    one, other = _detail(first, here + offsets), _detail(second, there + offsets)
    # The median, so that one jolt that both have does not outweigh the rest.
    typical = np.median(np.abs(one))
    return bool(typical > FLAT and np.median(np.abs(one - other)) < DETAIL_TOLERANCE * typical)


def _detail(size: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The bend of the signal at fractional `places`. It leaves out the slow swing that every stride shares."""
    start = max(0, int(places[0]) - 8)
    near = size[start : int(places[-1]) + 9].astype(np.float64)
    bend = scipy.ndimage.gaussian_filter1d(near - near.mean(), FINE_BLUR, order=2)
    return scipy.ndimage.map_coordinates(bend, [places - start], order=3, mode="nearest")
