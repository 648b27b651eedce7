"""From a recording to a timeline of activities, a stretch at a time."""

from typing import Any

import numpy as np
import pandas as pd

from har_zoo import signal
from har_zoo.contract import RATE
from har_zoo.errors import HarZooError
from har_zoo.files import PathLike
from har_zoo.recordings import Recording, read_recording, scratch
from har_zoo.timeline import classification, wear
from har_zoo.timeline.classification import DEFAULT_MODEL, MIN_CONFIDENCE, REACH
from har_zoo.timeline.windows import WindowGrid, probabilities_along

COLUMNS = ["start_s", "end_s", "activity", "confidence"]
CLOCK_COLUMNS = ["start", "end"]
CHANGEOVER_WINDOWS = 2  # as many as hold any one moment


def predict(
    recording: Recording | PathLike | pd.DataFrame,
    model: Any = DEFAULT_MODEL,
    *,
    min_confidence: float = MIN_CONFIDENCE,
    **options: Any,
) -> pd.DataFrame:
    """A row of start_s, end_s, activity and confidence for each stretch of one activity.

    Where the recording has clock times, the columns start and end follow. Rows never overlap or cover a gap.
    The activity is one of the model's classes, "unknown" or "not_worn".

    Args:
        recording: A `Recording`, or anything that `read_recording` takes.
        model: A hub name, a folder, a Keras classifier or a fitted `ActivityClassifier`.
        min_confidence: Below this, the activity is "unknown".
        **options: For `read_recording`. `verbose=False` also hides the progress bar.

    Example:
        timeline = har_zoo.predict("monday.csv", timezone="Europe/London")
    """
    classification.check_confidence(min_confidence)
    model = classification.quickest_classifier(model)
    length = model.window_shape[0]
    if not isinstance(recording, Recording):
        recording = read_recording(recording, **{"length": length} | options)
    classification.check_gyroscope(model, recording.has_gyroscope, recording.name)
    segments = [segment for segment in recording.segments if len(segment.values) >= length]
    if not segments:
        raise HarZooError(f"{recording.name} has no {length / RATE:g} s without a gap, which this model needs.")
    grid = WindowGrid(segments, length)
    # A window is not worn if its centre has passed the start of a period, but not its end.
    worn = np.searchsorted(wear.not_worn_periods(recording).ravel(), grid.centres()) % 2 == 0
    chances = probabilities_along(model, grid, worn, options.get("verbose", True))
    rows = [
        _rows(segment, grid.starts[own], length, *_decided(chances[own], worn[own], min_confidence))
        for segment, own in zip(segments, grid.by_segment())
    ]
    timeline = pd.DataFrame(np.concatenate(rows), columns=COLUMNS).round({"start_s": 2, "end_s": 2, "confidence": 3})
    timeline["activity"] = np.array(classification.activities(model), object)[timeline.activity.astype(int)].tolist()
    return _with_clock_times(timeline, recording, length / RATE)


def _decided(chances: np.ndarray, worn: np.ndarray, min_confidence: float) -> tuple[np.ndarray, np.ndarray]:
    """The activity and confidence of each window of a segment."""
    activity, confidence = np.empty(len(worn), np.int32), np.empty(len(worn))
    for rows in scratch.stretches(len(worn), chances.shape[1]):
        near = slice(max(0, rows.start - REACH), rows.stop + REACH)
        decided = classification.decide(chances[near], worn[near], min_confidence)
        activity[rows], confidence[rows] = (each[rows.start - near.start : rows.stop - near.start] for each in decided)
    _settle_changeovers(activity, unknown=chances.shape[1])
    return activity, confidence


def _settle_changeovers(activity: np.ndarray, unknown: int) -> None:
    """Where one activity gives way to another, they share the probability. That moment is not an unknown activity."""
    edges = np.flatnonzero(np.diff(activity)) + 1
    first, after = edges[:-1], edges[1:]
    before, following, not_worn = activity[first - 1], activity[after], unknown + 1
    is_changeover = (activity[first] == unknown) & (after - first <= CHANGEOVER_WINDOWS) & (before != following)
    activity[first[is_changeover]] = np.where(before == not_worn, following, before)[is_changeover]
    activity[after[is_changeover] - 1] = np.where(following == not_worn, before, following)[is_changeover]


def _rows(
    segment: signal.Segment, starts: np.ndarray, length: int, activity: np.ndarray, confidence: np.ndarray
) -> np.ndarray:
    # Each window speaks for the samples that are nearest to its centre.
    edges = segment.start + np.r_[0, (starts[1:] + starts[:-1] + length) / 2, len(segment.values) - 1] / RATE
    first = np.r_[0, np.flatnonzero(np.diff(activity)) + 1]
    after = np.r_[first[1:], len(activity)]
    return np.c_[edges[first], edges[after], activity[first], np.add.reduceat(confidence, first) / (after - first)]


def _with_clock_times(timeline: pd.DataFrame, recording: Recording, window_s: float) -> pd.DataFrame:
    clock = recording.wall_clock
    if clock is None:
        return timeline
    for moment in np.round([moment for moment, _ in clock.changes], 2):
        timeline = _cut_at(timeline, moment, window_s / 2)
    starts, ends = timeline.start_s.to_numpy(), timeline.end_s.to_numpy()
    return timeline.assign(start=clock.at(starts), end=clock.at(ends, ending=True))


def _cut_at(timeline: pd.DataFrame, moment: float, precision_s: float) -> pd.DataFrame:
    """No row spans a jump of the clock. A change of activity that is nearer than its own precision moves there."""
    spanning = timeline[(timeline.start_s < moment) & (moment < timeline.end_s)]
    for edge in spanning[["start_s", "end_s"]].to_numpy().ravel():
        if abs(edge - moment) < precision_s and edge in timeline.start_s.values and edge in timeline.end_s.values:
            return timeline.replace({"start_s": {edge: moment}, "end_s": {edge: moment}})
    halves = [timeline.drop(spanning.index), spanning.assign(end_s=moment), spanning.assign(start_s=moment)]
    return pd.concat(halves).sort_values("start_s", ignore_index=True)
