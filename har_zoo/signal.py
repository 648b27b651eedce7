"""From timestamped samples to evenly sampled windows, for datasets and recordings alike."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

MAX_GAP_S = 0.35  # holes up to this long are bridged; longer ones split the signal
_TOLERANCE_S = 1e-6
_FILTER_REACH = 10  # output samples on each side that the anti-alias filter sees
_SPLINE_REACH = 32  # input samples beyond which a spline's weights vanish


class Stream(NamedTuple):
    """One sensor on its own clock: seconds `(n,)` and values `(n, channels)`."""

    times: np.ndarray
    values: np.ndarray

    @classmethod
    def even(cls, values: np.ndarray, rate: float) -> "Stream":
        return cls(np.arange(len(values)) / rate, values)


class Segment(NamedTuple):
    """Evenly sampled values with no gap, from `start` seconds on."""

    start: float
    values: np.ndarray


def tidy(stream: Stream) -> Stream:
    """Drop incomplete samples, sort by time, and average the samples that share a time."""
    times, values = stream
    complete = np.isfinite(times) & np.isfinite(values).all(axis=1)
    if not complete.all():
        times, values = times[complete], values[complete]
    if (np.diff(times) > 0).all():
        return Stream(times, values)
    order = np.argsort(times, kind="stable")
    times, first, counts = np.unique(times[order], return_index=True, return_counts=True)
    return Stream(times, np.add.reduceat(values[order], first) / counts[:, None].astype(np.float32))


def measure_rate(times: np.ndarray, max_gap: float = MAX_GAP_S) -> float:
    """Samples a second, outside gaps. A mean, since rounded or bunched time steps bias a median."""
    steps = np.diff(times)
    if not len(steps):
        return 0.0
    return float(1 / steps[steps <= max(max_gap, 3 * np.median(steps))].mean())


def label_spans(labels: np.ndarray) -> list[slice]:
    """The stretches over which `labels` does not change."""
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1), len(labels)]
    return [slice(start, stop) for start, stop in zip(edges, edges[1:]) if stop > start]


def resample(stream: Stream, start: float, count: int, rate: float) -> np.ndarray:
    """`count` samples at `rate` from a tidy, gapless stream, low-passed first where it is faster."""
    return resample_part(stream, start, count, rate, oversampling(stream.times, rate), slice(0, count))


def oversampling(times: np.ndarray, rate: float, sample: np.ndarray | None = None) -> int:
    """How many times finer than `rate` a grid must be to lose nothing of a stream. A `sample` of `times` will do."""
    sample = times if sample is None else sample
    span = min(16, len(sample) - 1)
    burst_rate = span / np.quantile(sample[span:] - sample[:-span], 0.05) if span else rate
    mean_rate = len(times) / max(times[-1] - times[0], 1 / rate)
    return max(1, int(np.ceil(min(burst_rate, 4 * mean_rate) / rate - 0.02)))


def resample_part(stream: Stream, start: float, count: int, rate: float, factor: int, rows: slice) -> np.ndarray:
    """Those `rows` of what `resample` gives, from only the samples near them. `factor` is the `oversampling`."""
    first, last = max(0, rows.start - _FILTER_REACH), min(count, rows.stop + _FILTER_REACH) - 1
    grid = start + np.arange(first * factor, last * factor + 1) / (rate * factor)
    low, high = np.searchsorted(stream.times, grid[[0, -1]])
    near = slice(max(0, low - _SPLINE_REACH), high + _SPLINE_REACH)
    times, values = stream.times[near], stream.values[near]
    # A spline over sample numbers, not over times, cannot overshoot where two times nearly coincide.
    position = np.interp(grid, times, np.arange(len(times), dtype=float))
    nearest = np.rint(position)
    between_samples = np.abs(position - nearest) >= 1e-3
    fine = np.take(values, nearest.astype(np.intp), axis=0)
    if between_samples.any():
        fine = np.where(between_samples, _cubic_spline(values.T, position), fine.T).T
    result = _decimated(fine, factor) if factor > 1 else fine
    return result[rows.start - first : rows.stop - first].astype(np.float32, copy=False)


def _decimated(fine: np.ndarray, factor: int) -> np.ndarray:
    """What `scipy.signal.resample_poly` gives. Importing that takes longer than labelling an hour's recording."""
    from scipy import ndimage  # a cached load never gets here

    reach, count = _FILTER_REACH * factor, -(-len(fine) // factor)
    padded = np.pad(fine.T, [(0, 0), (reach, reach + count * factor - len(fine))], mode="edge")
    precision = np.result_type(fine, np.float32)
    total = np.zeros((len(padded), count + 2 * _FILTER_REACH), precision)
    for phase, own in enumerate(_anti_alias_filter(factor)):
        total += ndimage.correlate1d(padded[:, phase::factor], own, output=precision)
    return total[:, _FILTER_REACH:-_FILTER_REACH].T


@cache
def _anti_alias_filter(factor: int) -> np.ndarray:
    """A row of taps for each phase."""
    reach = _FILTER_REACH * factor
    taps = np.sinc(np.arange(-reach, reach + 1) / factor) * np.kaiser(2 * reach + 1, 5.0)
    return np.pad(taps / taps.sum(), (0, factor - 1)).reshape(-1, factor).T


def _cubic_spline(channels: np.ndarray, position: np.ndarray) -> np.ndarray:
    """What `ndimage.map_coordinates` gives for each channel, in less time, since they share their weights."""
    from scipy import ndimage

    precision = np.result_type(channels, np.float32)
    padded = np.pad(channels, [(0, 0), (_SPLINE_REACH, _SPLINE_REACH)], mode="edge")
    knots = ndimage.spline_filter1d(padded, axis=1, output=precision)
    left = position.astype(np.intp)
    after = (position - left).astype(precision)
    before = 1 - after
    outer_left, outer_right = before**2 * before / 6, after**2 * after / 6
    weights = outer_left, 2 / 3 - after**2 + 3 * outer_right, 2 / 3 - before**2 + 3 * outer_left, outer_right
    result = np.zeros((len(channels), len(position)), precision)
    for offset, weight in enumerate(weights, _SPLINE_REACH - 1):
        result += weight * np.take(knots, left + offset, axis=1)
    return result


def between(stream: Stream, start: float, stop: float) -> Stream:
    """The samples that are needed from `start` to `stop`, which lie within the stream."""
    rows = slice(np.searchsorted(stream.times, start, "right") - 1, np.searchsorted(stream.times, stop) + 1)
    return Stream(stream.times[rows], stream.values[rows])


def samples_between(start: float, stop: float, rate: float) -> int:
    return int((stop - start + _TOLERANCE_S) * rate) + 1


def align(streams: Sequence[Stream], rate: float, max_gap: float = MAX_GAP_S) -> list[Segment]:
    """Join sensors side by side at `rate`, over each stretch where none of them has a gap."""
    streams = [tidy(stream) for stream in streams]
    segments = []
    for start, stop in common_spans(streams, max_gap):
        count = samples_between(start, stop, rate)
        parts = [resample(between(stream, start, stop), start, count, rate) for stream in streams]
        segments.append(Segment(start, np.hstack(parts)))
    return segments


def common_spans(streams: Sequence[Stream], max_gap: float) -> list[tuple[float, float]]:
    """The stretches of time in which none of these sorted streams has a gap."""
    runs = []
    for times, _ in streams:
        if not len(times):
            return []
        gaps = np.flatnonzero(np.diff(times) > max_gap)
        runs.append((times[np.r_[0, gaps + 1]], times[np.r_[gaps, -1]]))
    return shared_spans(runs)


def shared_spans(runs: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[tuple[float, float]]:
    """The stretches of time that lie within a run of every stream, given each stream's starts and stops."""
    edges = np.concatenate([np.r_[starts, stops] for starts, stops in runs])
    changes = np.concatenate([np.repeat([1, -1], len(starts)) for starts, _ in runs])
    order = np.argsort(edges, kind="stable")
    moments = edges[order]
    full = np.flatnonzero(np.cumsum(changes[order]) == len(runs))
    return [(float(moments[i]), float(moments[i + 1])) for i in full if moments[i + 1] > moments[i]]


def window_starts(samples: int, length: int, step: int) -> np.ndarray:
    return np.arange(0, samples - length + 1, step)


def cut_windows(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """The windows `(len(starts), length, channels)` that begin at `starts`."""
    if not len(starts):
        return np.empty((0, length, values.shape[1]), values.dtype)
    return np.lib.stride_tricks.sliding_window_view(values, (length, values.shape[1]))[starts, 0]
