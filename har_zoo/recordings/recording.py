"""What the reader takes and returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from har_zoo import signal
from har_zoo.contract import LENGTH, RATE
from har_zoo.errors import HarZooError, unknown_name
from har_zoo.recordings.vocabulary import APPS, UNITS, normalise_unit


@dataclass(frozen=True)
class Options:
    """Each overrides what the reader would infer."""

    rate: float | None = None  # samples a second; any time column is then ignored
    time_unit: str | None = None
    acc_unit: str | None = None
    gyro_unit: str | None = None
    app: str | None = None
    signs: str | None = None  # "android", or "ios" to negate the acceleration
    gravity: bool | None = None  # True takes the acceleration to include gravity, whatever it looks like
    max_gap: float = 0.5  # seconds; longer holes split the recording
    columns: Sequence[str] | str | None = None  # names for the columns, in place of the header

    def __post_init__(self) -> None:
        for kind in UNITS:
            if (unit := getattr(self, f"{kind}_unit")) and normalise_unit(unit) not in UNITS[kind]:
                raise unknown_name(f"{kind} unit", unit, UNITS[kind])
        for kind, value, known in (("app", self.app, APPS), ("signs", self.signs, ("android", "ios"))):
            if value is not None and value not in known:
                raise unknown_name(kind, value, known)
        if not (0 < self.max_gap <= 60 and (self.rate is None or 0 < self.rate < np.inf)):
            raise HarZooError(f"rate must be above 0, and max_gap 0 to 60 s; got {self.rate} and {self.max_gap}.")


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Gapless `segments` of six channels at `rate`, timed in seconds from the first sample."""

    name: str
    segments: list[signal.Segment]
    summary: str
    measured_rate: float
    has_gyroscope: bool
    rate: float = RATE
    labels: signal.Stream | None = None  # from a label column: the times, and the text at each

    @cached_property
    def x(self) -> np.ndarray:
        """Half-overlapping windows `(n, 128, 6)`, ready for any hub model."""
        cuts = [(values, signal.window_starts(len(values), LENGTH, LENGTH // 2)) for _, values in self.segments]
        return np.concatenate([signal.cut_windows(values, starts, LENGTH) for values, starts in cuts])

    @property
    def seconds(self) -> float:
        return sum(len(segment.values) for segment in self.segments) / self.rate

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.x, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Recording({self.summary})"
