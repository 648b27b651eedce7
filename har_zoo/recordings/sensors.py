"""Finds the sensors in a table by the vocabulary, and reads each with its clock."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from har_zoo.errors import HarZooError
from har_zoo.recordings import clocks, units
from har_zoo.recordings.recording import Options
from har_zoo.recordings.tables import Table
from har_zoo.recordings.vocabulary import (
    APPS,
    CLOCKS,
    LABEL_COLUMN,
    RULES,
    UNITS,
    Rule,
    normalise_unit,
    reduce_name,
    split_unit,
)
from har_zoo.signal import Stream

_ACC, _GYRO = ["acc_x", "acc_y", "acc_z"], ["gyro_x", "gyro_y", "gyro_z"]
HEADERLESS = {3: _ACC, 4: ["time", *_ACC], 6: _ACC + _GYRO, 7: ["time", *_ACC, *_GYRO]}


class Samples(NamedTuple):
    stream: Stream
    labels: np.ndarray | None
    dropped_rows: int


class Layout:
    """What a table's columns are."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        if re.search(r"epoch period.*?\b(?!00:00:00)\d\d:\d\d:\d\d", table.preamble, re.IGNORECASE):
            raise HarZooError("it holds activity counts per epoch, not a signal. Export the raw data instead.")
        given = options.columns.split(",") if isinstance(options.columns, str) else options.columns
        if given and len(given) > table.width:
            raise HarZooError(f"{len(given)} column names were given for {table.width} columns.")
        parsed = [split_unit(header) for header in given or table.headers or HEADERLESS.get(table.width, [])]
        self.names, self.units = [name for name, _ in parsed], [unit for _, unit in parsed]
        columns = f" {' '.join(filter(None, self.names))} "
        self.app = options.app or next(
            app
            for app, mark in APPS.items()
            if (re.search(mark, columns) or re.search(mark, reduce_name(table.preamble)))
            and (app != "phyphox" or self.units[0] == "s" and self.units[1])
        )
        self.missing_gyro_axis: str | None = None
        self.sensors = self._find_sensors()
        self._frame: pd.DataFrame | None = None

    def find(self, pattern: str) -> int | None:
        return next((index for index, name in enumerate(self.names) if re.fullmatch(pattern, name)), None)

    def _find_sensors(self) -> list["Sensor"]:
        sensors, taken = [], set()
        for rank, rule in enumerate(RULES):
            if rule.app not in (self.app, "plain") or not re.fullmatch(rule.file, reduce_name(self.table.name)):
                continue
            axes = [self.find(rule.column.replace("@", axis)) for axis in "xyz"]
            columns = [column for column in axes if column is not None and column not in taken]
            if rule.quantity == "gyro" and axes.count(None) == 1:
                self.missing_gyro_axis = "xyz"[axes.index(None)]
            if len(columns) < 3:
                continue
            unit = self.units[columns[0]]
            if rule.quantity == "gyro_by_unit":
                if unit not in UNITS["gyro"]:
                    continue
                rule = rule._replace(quantity="gyro")
            taken.update(columns)
            sensors.append(Sensor(self, rule, rank, columns))
        return sensors

    def clock(self, own: str | None) -> tuple[int, str | None] | None:
        """The time column's index and unit."""
        for pattern, implied in [(own, None)] * bool(own) + CLOCKS:
            if (index := self.find(str(pattern))) is not None:
                stated = normalise_unit(self.options.time_unit or self.units[index] or "")
                return index, stated if stated in UNITS["time"] else implied
        return None

    def column(self, index: int) -> pd.Series:
        if self._frame is None:  # all that any sensor needs, in one pass over the file
            wanted = {column for sensor in self.sensors for column in sensor.columns}
            wanted |= {clock[0] for sensor in self.sensors if (clock := self.clock(sensor.rule.clock))}
            wanted |= {found for pattern in (LABEL_COLUMN, "date") if (found := self.find(pattern)) is not None}
            self._frame = self.table.read(sorted(wanted)).dropna(how="all")
        return self._frame[index]

    def times(self, own_clock: str | None, rows: int) -> np.ndarray:
        clock = self.clock(own_clock)
        stated_rate = re.search(r"\bat (\d+) Hz", self.table.preamble) if self.app == "actigraph" else None
        if rate := self.options.rate or (not clock and stated_rate and int(stated_rate[1])):
            return np.arange(rows) / rate
        if not clock:
            raise HarZooError(f"it has no time column, so its rate cannot be known. {clocks.ASK_FOR_RATE}")
        date = self.find("date")
        dates = None if date in (None, clock[0]) else self.column(date or 0)
        return clocks.to_seconds(self.table, self.column(clock[0]), clock[1], dates)


@dataclass
class Sensor:
    layout: Layout
    rule: Rule
    rank: int  # its rule's place in the vocabulary
    columns: list[int]

    @property
    def unit(self) -> str | None:
        """The unit that an option, the header or the app's rule states."""
        kind = "gyro" if self.rule.quantity == "gyro" else "acc"
        if option := getattr(self.layout.options, f"{kind}_unit"):
            return normalise_unit(option)
        stated = {self.layout.units[column] for column in self.columns} - {None, ""}
        if len(stated) > 1 or not stated <= set(UNITS[kind]):
            raise HarZooError(
                f"the unit {' and '.join(sorted(map(repr, stated)))} in its header is not one of "
                f"{', '.join(UNITS[kind])}. Convert raw counts, or give the unit with --{kind}-unit."
            )
        return stated.pop() if stated else self.rule.unit

    def read(self) -> Samples:
        layout = self.layout
        values = np.stack([layout.table.numbers(layout.column(c)).astype(np.float32) for c in self.columns], axis=1)
        units.refuse_ruined(values[np.isfinite(values).all(axis=1)][:10_000])
        stream, rows = clocks.repair(Stream(layout.times(self.rule.clock, len(values)), values))
        labels = None
        if self.rule.quantity in ("acc", "linear") and (label := layout.find(LABEL_COLUMN)) is not None:
            codes, names = pd.factorize(layout.column(label), use_na_sentinel=False)
            labels = names.to_numpy()[codes[rows]]  # rows share their label's string, or a day's would take 300 MB
        return Samples(stream, labels, len(values) - len(rows))
