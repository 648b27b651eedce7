"""From timestamped samples to evenly sampled windows, for datasets and recordings alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_GAP_S = 0.35  # holes up to this long are bridged; longer ones split the signal
_TOLERANCE_S = 1e-6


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
    from scipy import ndimage, signal  # slow to import, and a cached load never gets here

    times, values = stream
    span = min(16, len(times) - 1)
    burst_rate = span / np.quantile(times[span:] - times[:-span], 0.05) if span else rate
    mean_rate = len(times) / max(times[-1] - times[0], 1 / rate)
    factor = max(1, int(np.ceil(min(burst_rate, 4 * mean_rate) / rate - 0.02)))
    grid = start + np.arange((count - 1) * factor + 1) / (rate * factor)
    # A spline over sample numbers, not over times, cannot overshoot where two times nearly coincide.
    position = np.interp(grid, times, np.arange(len(times)))
    nearest = np.rint(position)
    on_samples = np.abs(position - nearest).max() < 1e-3
    result = np.empty((count, values.shape[1]), np.float32)
    for channel, column in enumerate(values.T):
        if on_samples:
            fine = column[nearest.astype(np.intp)]
        else:
            fine = ndimage.map_coordinates(column, position[None], order=3, mode="nearest")
        result[:, channel] = signal.resample_poly(fine, 1, factor, padtype="edge") if factor > 1 else fine
    return result


def align(streams: Sequence[Stream], rate: float, max_gap: float = MAX_GAP_S) -> list[Segment]:
    """Join sensors side by side at `rate`, over each stretch where none of them has a gap."""
    streams = [tidy(stream) for stream in streams]
    segments = []
    for start, stop in common_spans(streams, max_gap):
        count = int((stop - start + _TOLERANCE_S) * rate) + 1
        parts = []
        for times, values in streams:
            rows = slice(np.searchsorted(times, start, "right") - 1, np.searchsorted(times, stop) + 1)
            parts.append(resample(Stream(times[rows], values[rows]), start, count, rate))
        segments.append(Segment(start, np.hstack(parts)))
    return segments


def common_spans(streams: Sequence[Stream], max_gap: float) -> list[tuple[float, float]]:
    """The stretches of time in which none of these sorted streams has a gap."""
    edges, changes = [], []
    for times, _ in streams:
        if not len(times):
            return []
        gaps = np.flatnonzero(np.diff(times) > max_gap)
        edges += [times[np.r_[0, gaps + 1]], times[np.r_[gaps, -1]]]
        changes += [np.ones(len(gaps) + 1), -np.ones(len(gaps) + 1)]
    order = np.argsort(np.concatenate(edges), kind="stable")
    moments = np.concatenate(edges)[order]
    full = np.flatnonzero(np.cumsum(np.concatenate(changes)[order]) == len(streams))
    return [(float(moments[i]), float(moments[i + 1])) for i in full if moments[i + 1] > moments[i]]


def window_starts(samples: int, length: int, step: int) -> np.ndarray:
    return np.arange(0, samples - length + 1, step)


def cut_windows(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """The windows `(len(starts), length, channels)` that begin at `starts`."""
    if not len(starts):
        return np.empty((0, length, values.shape[1]), values.dtype)
    return np.lib.stride_tricks.sliding_window_view(values, (length, values.shape[1]))[starts, 0]
