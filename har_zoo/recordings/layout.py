"""Says what a table's columns are: sensors, their clocks, and the columns that divide its rows."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from har_zoo.errors import HarZooError
from har_zoo.recordings import clocks, vocabulary
from har_zoo.recordings.clocks import Clock
from har_zoo.recordings.options import Options
from har_zoo.recordings.statements import stated_in
from har_zoo.recordings.tables import Table, to_text
from har_zoo.recordings.units import FOREIGN_UNITS, UNITS, normalise_unit, split_unit
from har_zoo.recordings.vocabulary import APPS, BY_UNIT, CLOCKS, RULES, Rule, quantity_named, reduce_name, words

MAX_WORDS = 12  # in a sensor's header
MAX_TAKING_TURNS = 32  # devices or sensors in one column
_OPEN = ("bare", "g", "unnamed")


@dataclass(frozen=True)
class Sensor:
    """Three columns. The `device` is empty unless their headers name one."""

    rule: Rule
    quantity: str
    device: str
    columns: tuple[int, ...]
    units: frozenset[str]

    @property
    def rank(self) -> int:
        return [*RULES, BY_UNIT].index(self.rule)


class Layout:
    """What a table's columns are."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options, self.stated = table, options, stated_in(table)
        given = options.columns.split(",") if isinstance(options.columns, str) else options.columns
        if given and len(given) > table.width:
            raise HarZooError(f"{len(given)} column names were given for {table.width} columns. Check --columns.")
        # pandas tells repeated names apart by a suffix such as .1.
        parsed = [split_unit(re.sub(r"\.\d$", "", name)) for name in given or table.headers or self._invent_names()]
        self.headers, self.units = [name for name, _ in parsed], [unit for _, unit in parsed]
        self.names = [reduce_name(name) for name in self.headers]
        self.app = options.app or self.stated.app or self._recognise_app()
        self.missing_gyro_axis: str | None = None
        self.sensors = self._find_sensors()
        self.person = self.find(vocabulary.PERSON_COLUMN)
        # SensorLog's activity is the phone's own guess.
        self.label = self.find("label" if self.app == "sensorlog" else vocabulary.LABEL_COLUMN)
        self._clocks: dict[int, Clock] = {}
        self.keys = [column for column in range(len(self.names)) if self._divides_rows(column)]
        if not self.sensors and self.keys:
            self.sensors = self._values_beside_sensors()

    def find(self, pattern: str) -> int | None:
        return next((index for index, name in enumerate(self.names) if re.fullmatch(pattern, name)), None)

    def _invent_names(self) -> list[str]:
        """Without a header: perhaps a time, perhaps a sensor's name, and then sets of three that physics must judge."""
        table, names = self.table, []
        for column in range(min(3, table.width - 3)):
            numbers = table.numbers(column)
            if np.isfinite(numbers).mean() > 0.5:
                steps = np.diff(numbers[np.isfinite(numbers)])
                rises = (steps > 0).any() and (steps >= 0).mean() > 0.9
                spare = (table.width - column) % 3 == 1
                if not (rises and spare if "time" in names else rises or spare):
                    break
                names.append("sensor time" if "time" in names else "time")
            elif any(":" in cell for cell in table.texts(column)[:5]):
                names.append("time")
            else:
                names.append("date" if re.match(r"\d+[-/.]\d+[-/.]\d", "".join(table.texts(column)[:1])) else "sensor")
        if "sensor" in names:
            return names + [""] * (table.width - len(names)) if self._names_sensors(names.index("sensor")) else []
        if "geneactiv" in table.preamble.lower():  # light, button and temperature follow
            return [*names, "acc x (g)", "acc y (g)", "acc z (g)"]
        sets = min(3, (table.width - len(names)) // 3)
        values = range(len(names), len(names) + 3)
        if (not names and table.width % 3) or not all(np.isfinite(table.numbers(column)).any() for column in values):
            return []
        return names + [f"unnamed {axis}" for axis in "xyz" * sets]

    def _recognise_app(self) -> str:
        columns, preamble = f" {' '.join(filter(None, self.names))} ", reduce_name(self.table.preamble)
        has_phyphox_units = self.units[:1] == ["s"] and all(self.units[1:2])
        return next(
            app
            for app, mark in APPS.items()
            if (re.search(mark, columns) or re.search(mark, preamble)) and (app != "phyphox" or has_phyphox_units)
        )

    def _find_sensors(self) -> list[Sensor]:
        file = reduce_name(self.table.name)
        rules = tuple(rule for rule in RULES if rule.app in (self.app, "plain") and re.fullmatch(rule.file, file))
        found: dict[tuple[Rule, tuple[str, ...]], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for column, header in enumerate(self.headers):
            if match := _match(header, rules):
                rule, axis, rest = match
                found[rule, rest][axis].append(column)
        sensors = []
        for (rule, rest), axes in found.items():
            if len(axes) == 2 and rule.quantity in ("gyro", "g"):
                self.missing_gyro_axis = next(axis for axis in "xyz" if axis not in axes)
            sets = list(zip(axes["x"], axes["y"], axes["z"]))
            device = [word for word in rest if not re.fullmatch(vocabulary.QUALIFIERS, word)]
            for number, columns in enumerate(sets, 1):
                numbered = [str(number)] if len(sets) > 1 and rule.quantity not in ("bare", "unnamed") else []
                units = frozenset(filter(None, (self.units[column] for column in columns)))
                quantity = self._quantity(rule, units, alone=len(found) == len(sets) == 1, first=number == 1)
                sensors.append(Sensor(rule, quantity, "_".join(device + numbered), columns, units))
        return sensors + self._known_by_unit(sensors)

    def _known_by_unit(self, named: list[Sensor]) -> list[Sensor]:
        """Sets of three in a unit of acceleration or rotation, where no column is named as that sensor."""
        groups: dict[tuple[str, str, str], dict[str, int]] = defaultdict(dict)
        taken = {column for sensor in named for column in sensor.columns}
        for column, (header, unit) in enumerate(zip(self.headers, self.units)):
            quantity = next((kind for kind in ("acc", "gyro") if unit in UNITS[kind]), None)
            split = re.fullmatch(r"(?P<before>.*)(?P<axis>[xyz])\b(?P<after>.*)", " ".join(words(header)))
            if column in taken or not unit or not quantity or not split or quantity_named(header) or unit == "g":
                continue  # G may be gauss
            rest = f"{split['before']} {split['after']}".split()
            if not any(re.fullmatch(vocabulary.DERIVED, word) for word in rest):
                groups[quantity, unit, "_".join(rest)][split["axis"]] = column
        sets = {key: axes for key, axes in groups.items() if len(axes) == 3}
        sensors = []
        for (quantity, unit, name), axes in sets.items():
            rivals = sum(other == quantity for other, _, _ in sets) > 1
            owners = (
                sensor.device for sensor in named if sensor.device and set(words(sensor.device)) <= set(words(name))
            )
            device = next(owners, name if rivals else "")
            if not any(sensor.quantity == quantity and sensor.device in (device, "") for sensor in named):
                sensors.append(
                    Sensor(BY_UNIT, quantity, device, tuple(axes[axis] for axis in "xyz"), frozenset([unit]))
                )
        return sensors

    def _quantity(self, rule: Rule, units: frozenset[str], alone: bool, first: bool) -> str:
        """What the columns' names say, or where they leave it open, their unit or the file's name."""
        by_file = quantity_named(self.table.name)
        if units and all(re.fullmatch(FOREIGN_UNITS, unit) for unit in units) and rule.quantity != "gyro":
            return "other"
        if rule.quantity not in _OPEN:
            # phyphox heads its gravity "Acceleration x", in a file that is named after the sensor alone.
            renamed = alone and rule.app == "plain" and not vocabulary.without_sensor(self.table.name)
            return by_file if renamed and rule.quantity == "acc" and by_file else rule.quantity
        if units and units <= set(UNITS["gyro"]):
            return "gyro"
        if rule.quantity == "g":
            return ("acc" if alone else "gravity") if units and units <= set(UNITS["acc"]) else "g"
        if self.app == "polar" and units == {"g"}:  # gauss: Polar's acceleration is in mg
            return "other"
        if not first:
            return "unnamed"
        if rule.quantity == "unnamed":
            return by_file if by_file and alone else "unnamed"
        return by_file or "acc"

    def _values_beside_sensors(self) -> list[Sensor]:
        """Beside a column of sensors' names, the values may be called anything. Whole numbers are ids or counts."""
        numeric = [
            column
            for column in range(len(self.names))
            if column not in self.keys and self._trust(column) is None and np.nansum(self.table.numbers(column) % 1)
        ]
        if len(numeric) < 3 or not any(map(self._names_sensors, self.keys)):
            return []
        bare = next(rule for rule in RULES if rule.quantity == "bare")
        return [Sensor(bare, "acc", "", tuple(numeric[:3]), frozenset())]

    def _names_sensors(self, column: int) -> bool:
        return any(quantity_named(cell) in ("acc", "linear", "gyro") for cell in set(self.table.texts(column)))

    def _divides_rows(self, column: int) -> bool:
        """Whether a column says which device or sensor each row is from."""
        in_use = {self.person, self.label, *(axis for sensor in self.sensors for axis in sensor.columns)}
        if column in in_use or self._trust(column) is not None:
            return False
        cells = self.table.texts(column)
        if len(set(cells)) > MAX_TAKING_TURNS:
            return False
        if re.fullmatch(vocabulary.DEVICE_COLUMN, self.names[column]):
            return True
        is_possible = re.fullmatch(vocabulary.POSSIBLE_DEVICE_COLUMN, self.names[column])
        if not is_possible and np.isfinite(self.table.numbers(column)).any():
            return False
        sensors = [cell for cell in set(cells) if vocabulary.names_a_sensor(cell)]
        return any(is_possible or not vocabulary.without_sensor(cell) for cell in sensors) or self._takes_turns(column)

    def _takes_turns(self, column: int) -> bool:
        """Whether the signal jumps where a column's value changes, which a status or a phase of gait does not cause."""
        values = to_text(self.table.sample[column]).fill_null("").dictionary_encode().indices.to_numpy()
        changes = np.diff(values) != 0
        if changes.sum() < 8 or not self.sensors:
            return False
        signal = np.stack([self.table.numbers(axis) for axis in self.sensors[0].columns], axis=1)
        own = np.concatenate([np.diff(signal[values == value], axis=0) for value in np.unique(values)])
        across, within = (np.nan_to_num(np.abs(steps).sum(axis=1)) for steps in (np.diff(signal, axis=0)[changes], own))
        return changes.mean() > 0.95 or np.median(across) > 3 * np.median(within) > 0

    def _trust(self, column: int) -> int | None:
        """A time column's place in `CLOCKS`, whichever sensor it belongs to. None for other columns."""
        name = self.names[column]
        if column == 0 and name in ("", "unnamed0"):  # a table's index, which is a time unless it counts the rows
            numbers = self.table.numbers(0)
            return len(CLOCKS) if np.nansum(numbers % 1) or ":" in "".join(self.table.texts(0)[:1]) else None
        spellings = [name]
        if vocabulary.names_a_sensor(self.headers[column]):
            spellings.append(reduce_name(vocabulary.without_sensor(self.headers[column])))
        ranks = (rank for rank, (pattern, _) in enumerate(CLOCKS) if any(re.fullmatch(pattern, s) for s in spellings))
        return next(ranks, None)

    def _clock(self, column: int) -> Clock:
        if column not in self._clocks:
            implied = dict(enumerate(unit for _, unit in CLOCKS)).get(self._trust(column) or 0)
            stated = normalise_unit(self.options.time_unit or self.units[column] or "")
            if stated not in UNITS["time"]:
                stated = implied or ""
            order = self.options.date_order
            date = self.find("date")
            self._clocks[column] = clocks.clock_for(
                self.table,
                column,
                stated or None,
                None if date == column else date,
                order == "dmy" if order else self.stated.day_first,
            )
        return self._clocks[column]

    def _time_columns(self, sensor: Sensor) -> list[int]:
        """The time columns, the best for this sensor first: its own, then shared ones, then other sensors'."""
        devices = {reduce_name(other.device) for other in self.sensors} - {""}

        def order(column: int) -> tuple[int, int, bool, int]:
            name, quantity = self.names[column], quantity_named(self.headers[column])
            device = max((device for device in devices if device in name), key=len, default=None)
            same_quantity = quantity == sensor.quantity or (quantity, sensor.quantity) == ("gyro", "g")
            if sensor.rule.clock and re.fullmatch(sensor.rule.clock, name):
                ownership = -3
            elif (quantity and not same_quantity) or device not in (None, reduce_name(sensor.device)):
                ownership = 1
            else:
                ownership = -bool(quantity) - bool(device)
            distance = sensor.columns[0] - column  # of equal names, the nearest on the left
            return ownership, self._trust(column) or 0, distance < 0, abs(distance)

        return sorted((column for column in range(len(self.names)) if self._trust(column) is not None), key=order)

    def first_readings(self, clock: Clock) -> np.ndarray:
        readings = clock.read(dict(enumerate(self.table.sample)))
        return readings[np.isfinite(readings)]

    @cached_property
    def _first_times(self) -> dict[int, tuple[np.ndarray, clocks.Dial] | None]:
        return {
            column: self._first_seconds(column) for column in range(len(self.names)) if self._trust(column) is not None
        }

    def _first_seconds(self, column: int) -> tuple[np.ndarray, clocks.Dial] | None:
        """The distinct times in a column's sample, if it can be read as a clock."""
        clock = self._clock(column)
        with suppress(HarZooError):
            readings = self.first_readings(clock)
            dial = clock.dial(readings)
            return (np.unique(dial.seconds(readings)), dial) if len(readings) else None
        return None

    def clocks_of(self, sensor: Sensor) -> tuple[Clock, list[Clock]]:
        """The clock that times a sensor, and the table's other clocks that give the date."""
        if self.options.rate:
            return clocks.Counter(self.options.rate), []
        columns = self._time_columns(sensor)
        read = {column: found for column in columns if (found := self._first_times[column])}
        dated = [column for column, (_, dial) in read.items() if dial.dated]
        running = {column: times for column, (times, _) in read.items() if _runs(times)}
        reference = next((running[column] for column in dated if column in running), None)
        for column, times in running.items():
            # A sensor's clock in ticks of its own would be taken for some unit, and give the wrong rate.
            keeps_pace = reference is None or _span(reference) < 4 or 0.6 < _span(times) / _span(reference) < 1.6
            if keeps_pace and len(times) / _span(times) < 20 * (self.stated.rate or np.inf):
                return self._clock(column), [self._clock(other) for other in dated if other != column]
        if self.stated.rate:
            counter = self.find(vocabulary.COUNTER_COLUMN)
            counts_rows = counter is not None and np.nanmedian(np.diff(self.table.numbers(counter))) == 1
            return clocks.Counter(self.stated.rate, counter if counts_rows else None), list(map(self._clock, dated))
        if not columns:
            raise HarZooError(f"it has no time column, so its rate cannot be known. {clocks.ASK_FOR_RATE}")
        return self._clock(columns[0]), []


def _runs(times: np.ndarray) -> bool:
    return len(times) > 1 and np.median(np.diff(times)) <= 1.01


def _span(times: np.ndarray) -> float:
    """The seconds that distinct times cover, without their pauses."""
    steps = np.diff(times)
    return float(steps[steps <= 5].sum()) or 1e-9


@cache
def _pattern(rule: Rule, axis: str) -> re.Pattern[str]:
    return re.compile(rule.column.replace("@", axis))


def _match(header: str, rules: tuple[Rule, ...]) -> tuple[Rule, str, tuple[str, ...]] | None:
    """The rule and axis that explain most of a header, and its remaining words."""
    parts = words(header)
    if len(parts) > MAX_WORDS or not re.search("[xyz]", "".join(parts)):
        return None
    splits = []
    for start, stop in combinations(range(len(parts) + 1), 2):
        inside, outside = parts[start:stop], parts[:start] + parts[stop:]
        splits += [(inside, outside), (outside, inside)]
    for core, rest in sorted(splits, key=lambda split: len(split[1])):
        name = "".join(core)
        if any(re.fullmatch(vocabulary.DERIVED, word) for word in rest) or (rest and len(name) < 2):
            continue
        for rule in rules:
            for axis in "xyz":
                if axis in name and _pattern(rule, axis).fullmatch(name) and not (rest and rule.quantity == "bare"):
                    return rule, axis, tuple(rest)
    return None
