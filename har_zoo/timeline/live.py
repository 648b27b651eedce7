"""Labels sensor events as they arrive."""

from typing import Any

import numpy as np

from har_zoo import signal
from har_zoo.contract import CHANNELS, GRAVITY, RATE, check_units
from har_zoo.errors import HarZooError
from har_zoo.recordings import Options
from har_zoo.recordings.motion import MIN_RATE
from har_zoo.signal import Stream
from har_zoo.timeline import classification, wear
from har_zoo.timeline.classification import DEFAULT_MODEL, MIN_CONFIDENCE, NOT_WORN, REACH, UNKNOWN

HISTORY_S = 4.0  # kept before the next window, for the filters
GYROSCOPE_PATIENCE_S = 3.0  # a gyroscope that is this far behind has stopped
MAX_LONE_EVENTS = 50
WARM_UP_CALLS = 10  # a model compiles itself after a few calls
_NO_EVENTS = Stream(np.empty(0), np.empty((0, 3), np.float32))


class LiveClassifier:
    """Takes events at any rate, and gives the labels that `predict` would, but for its look-ahead in smoothing.

    Args:
        model: A hub name, a folder, a Keras classifier or a fitted `ActivityClassifier`.
        min_confidence: Below this, the activity is "unknown".
        max_gap: Seconds. After a longer hole it starts afresh.

    Example:
        live = har_zoo.LiveClassifier("anywear_activity")
        live.update(0.02, acc=(0.1, 0.2, 9.8), gyro=(0.0, 0.0, 0.0))  # None until a window is full
    """

    def __init__(
        self, model: Any = DEFAULT_MODEL, *, min_confidence: float = MIN_CONFIDENCE, max_gap: float = Options.max_gap
    ) -> None:
        classification.check_confidence(min_confidence)
        self.min_confidence, self.max_gap = min_confidence, Options(max_gap=max_gap).max_gap
        self.model = classification.quickest_classifier(model)
        self._length = self.model.window_shape[0]
        self._warm_up()
        self.reset()

    def _warm_up(self) -> None:
        """Imports and compilation happen now, and not in the first updates."""
        at_rest = np.zeros((2 * self._length, CHANNELS), np.float32)
        at_rest[:, 2] = GRAVITY
        window = signal.resample(Stream.even(at_rest, 1.9 * RATE), 0, self._length, RATE)
        for _ in range(WARM_UP_CALLS):
            classification.class_probabilities(self.model, window[None])

    def reset(self) -> None:
        """Forget every event, as for a new wearer."""
        self._acc = self._gyro = _NO_EVENTS
        self._uses_gyroscope, self._lone_events, self._still_blocks = False, 0, 0
        self._covered = -np.inf  # the time up to which the signal has been used
        self._start_segment(-np.inf)

    def update(self, seconds: Any, acc: Any = None, gyro: Any = None) -> tuple[str, float] | None:
        """Add one event, or arrays of them. Either sensor may come alone, on its own clock's times.

        Args:
            seconds: When the sensor took each sample, from any origin.
            acc: `(x, y, z)` or `(n, 3)`, in m/s² with gravity and Android's signs.
            gyro: `(x, y, z)` or `(n, 3)`, in rad/s.

        Returns:
            The newest activity and its confidence. None until a window is full, at the start and after a gap.
        """
        if acc is None and gyro is None:
            raise HarZooError("An update needs acc, gyro or both.")
        new_acc, new_gyro = _events(seconds, acc, "acc"), _events(seconds, gyro, "gyro")
        is_reading = new_acc.values.any(axis=1)  # zeros fill in for missing samples
        new_acc = Stream(new_acc.times[is_reading], new_acc.values[is_reading])
        if len(new_acc.times) and new_acc.times[-1] < _latest(self._acc) - self.max_gap:
            self.reset()  # the clock was set back
        previous = _latest(self._acc)
        self._acc, self._gyro = _extended(self._acc, new_acc), _extended(self._gyro, new_gyro)
        self._check_times(previous, len(new_acc.times))
        uses_gyroscope = _latest(self._gyro) > previous - GYROSCOPE_PATIENCE_S
        if uses_gyroscope != self._uses_gyroscope:
            self._uses_gyroscope, self._covered = uses_gyroscope, -np.inf
        streams = [self._acc, self._gyro] if uses_gyroscope else [self._acc]
        try:
            for start, stop in signal.common_spans(streams, self.max_gap):
                if stop > self._covered:
                    self._advance([signal.between(stream, start, stop) for stream in streams], start, stop)
        finally:
            needed = max(self._origin + self._next / RATE, _latest(self._acc) - 60, _latest(self._gyro) - 60)
            self._acc, self._gyro = (_since(stream, needed - HISTORY_S) for stream in (self._acc, self._gyro))
        after = self._acc.times[max(0, np.searchsorted(self._acc.times, self._covered, "right") - 1) :]
        return None if (np.diff(after) > self.max_gap).any() else self._newest

    def _check_times(self, previous: float, count: int) -> None:
        """Times in milliseconds would make every step a gap, and no label would ever come."""
        if count:
            steps = np.diff(np.r_[previous, self._acc.times[-count:]])
            self._lone_events = self._lone_events + count if (steps > max(1.5, self.max_gap)).all() else 0
        if self._lone_events > MAX_LONE_EVENTS:
            self.reset()
            raise HarZooError("The events are seconds apart, so no window can be filled. Give their times in seconds.")

    def _start_segment(self, start: float) -> None:
        if start - self._covered > wear.MAX_GAP_S:
            self._still_blocks = 0
        self._origin, self._next, self._judged = start, 0, 0
        self._unjudged = np.empty((0, CHANNELS), np.float32)  # samples that do not yet fill a block of the wear rule
        self._recent = np.empty((0, len(self.model.classes)), np.float32)
        self._newest: tuple[str, float] | None = None

    def _advance(self, streams: list[Stream], start: float, stop: float) -> None:
        """Label the windows that are complete by `stop`, in a stretch that has no gap since `start`."""
        if start > self._covered:
            self._start_segment(start)
        self._covered, hop = stop, self._length // 2
        count = signal.samples_between(self._origin, stop, RATE)
        starts = signal.window_starts(count - self._next, self._length, hop)
        if not len(starts):
            return
        rows = slice(self._next, self._next + starts[-1] + self._length)
        self._next += starts[-1] + hop
        values = np.zeros((rows.stop - rows.start, CHANNELS), np.float32)
        for sensor, stream in enumerate(streams):
            factor = signal.oversampling(stream.times, RATE)
            values[:, 3 * sensor : 3 * sensor + 3] = signal.resample_part(
                stream, self._origin, count, RATE, factor, rows
            )
        self._judge_wear(values[self._judged - rows.start :])
        if signal.measure_rate(streams[0].times, self.max_gap) < 0.99 * MIN_RATE:
            self._newest = UNKNOWN, 0.0
            return
        classification.check_gyroscope(self.model, self._uses_gyroscope, "The live signal")
        windows = signal.cut_windows(values, starts[-REACH - 1 :], self._length)
        check_units(windows)
        self._recent = np.r_[self._recent, classification.class_probabilities(self.model, windows)][-REACH - 1 :]
        activity, confidence = classification.decide(
            self._recent, np.ones(len(self._recent), bool), self.min_confidence
        )
        self._newest = classification.activities(self.model)[activity[-1]], float(confidence[-1])
        if self._still_blocks * wear.BLOCK_S >= wear.MIN_SECONDS and wear.still_blocks(windows[-1]).all():
            self._newest = NOT_WORN, 1.0

    def _judge_wear(self, new: np.ndarray) -> None:
        self._judged += len(new)
        samples = np.r_[self._unjudged, new]
        whole = len(samples) // wear.BLOCK * wear.BLOCK
        self._unjudged = samples[whole:]
        for is_still in wear.still_blocks(samples[:whole]) if whole else ():
            self._still_blocks = self._still_blocks + 1 if is_still else 0


def _events(seconds: Any, values: Any, name: str) -> Stream:
    if values is None:
        return _NO_EVENTS
    try:
        times = np.atleast_1d(np.asarray(seconds, np.float64))
        with np.errstate(over="ignore"):
            samples = np.atleast_2d(np.asarray(values, np.float32))
    except (TypeError, ValueError) as error:
        raise HarZooError(f"seconds and {name} must be numbers, or arrays of numbers.") from error
    if not times.size and not samples.size:
        return _NO_EVENTS
    if isinstance(values, tuple) and samples.shape == (3, len(times)):  # (x, y, z), each an array
        samples = samples.T
    if times.ndim != 1 or samples.shape != (len(times), 3):
        raise HarZooError(f"{name} must hold x, y and z for each of {times.size} time(s), not shape {samples.shape}.")
    return signal.tidy(Stream(times, samples))


def _latest(stream: Stream) -> float:
    return stream.times[-1] if len(stream.times) else -np.inf


def _extended(stream: Stream, new: Stream) -> Stream:
    """Events that come too late to be used are dropped."""
    new = _since(new, np.nextafter(_latest(stream), np.inf))
    return Stream(np.concatenate([stream.times, new.times]), np.concatenate([stream.values, new.values]))


def _since(stream: Stream, moment: float) -> Stream:
    first = np.searchsorted(stream.times, moment)
    return Stream(stream.times[first:], stream.values[first:])
