"""`read_recording`: chooses the sensors, converts them to the contract, and says what it inferred."""

import csv
import json
import sys
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from har_zoo import signal
from har_zoo.contract import LENGTH, RATE
from har_zoo.errors import HarZooError
from har_zoo.files import PathLike
from har_zoo.recordings import clocks, files, tables, units
from har_zoo.recordings.recording import Options, Recording
from har_zoo.recordings.sensors import Layout, Samples, Sensor
from har_zoo.recordings.vocabulary import UNITS
from har_zoo.signal import Segment, Stream

MIN_RATE = 10
_BROKEN_FILE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, csv.Error, UnicodeError,
                pd.errors.ParserError, pd.errors.EmptyDataError, pa.ArrowException, OSError,
                json.JSONDecodeError)  # fmt: skip


class Acceleration(NamedTuple):
    samples: Samples  # in m/s², with the device's own signs
    sensor: Sensor
    unit: str
    gravity: str


def read_recording(source: PathLike | pd.DataFrame, *, verbose: bool = True, **options: Any) -> Recording:
    """Read a CSV or Parquet file, a DataFrame, an app's export folder or its zip.

    `options` are the fields of `har_zoo.recordings.Options`. With `verbose`, the summary goes to standard error.
    """
    settings = Options(**options)
    if isinstance(source, pd.DataFrame):
        with naming_errors("DataFrame"):
            recording = assemble("DataFrame", [Layout(tables.from_frame(source, ""), settings)], settings)
    else:
        with naming_errors(str(source)), files.opened(Path(source).expanduser()) as found:
            recording = assemble(str(source), *one_recording(found, settings))
    if verbose:
        print(recording.summary, file=sys.stderr)
    return recording


@contextmanager
def naming_errors(name: str) -> Iterator[None]:
    try:
        # A value large enough to overflow is dropped or refused, with its place, once the unit is known.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning), np.errstate(all="ignore"):
            yield
    except (HarZooError, PermissionError) as error:
        raise HarZooError(f"Cannot read {name}: {error}") from error
    except _BROKEN_FILE as error:
        raise HarZooError(
            f"Cannot read {name}: it is damaged ({str(error).strip()[:200]}). Export it again."
        ) from error


def one_recording(found: list[files.File], options: Options) -> tuple[list[Layout], Options, dict[str, str]]:
    """The arguments of `assemble`, from files that should hold a single recording."""
    groups = [(group, [Layout(table, options) for table in map(tables.from_file, group) if table])
              for group in files.group_by_recording(found)]  # fmt: skip
    usable = [(group, layouts) for group, layouts in groups if _sensors(layouts, "acc", "linear")]
    if len(usable) > 1:
        examples = " and ".join(str(group[0].path) for group, _ in usable[:2])
        raise HarZooError(f"it holds {len(usable)} recordings, such as {examples}. Pass them one by one.")
    if not usable:
        return [layout for _, layouts in groups for layout in layouts], options, {}
    group, layouts = usable[0]
    metadata = [tables.head_lines(file)[1] for file in group if file.path.name.lower() == "metadata.csv"]
    rows = [line.lower().replace(";", ",").replace("\t", ",") for line in metadata[0]] if metadata else []
    return layouts, options, next(csv.DictReader(rows), {})


def assemble(name: str, layouts: list[Layout], options: Options, metadata: dict[str, str] | None = None) -> Recording:
    acceleration = _acceleration(layouts, options)
    (times, values), labels, dropped = acceleration.samples
    negate, signs = _signs(acceleration, options, metadata or {})
    acc = Stream(times, -values if negate else values)
    gyro, about_gyro = _rotation(layouts, acc, options)
    segments = signal.align([acc] if gyro is None else [acc, gyro], RATE, options.max_gap)
    gaps, origin = max(0, len(segments) - 1), times[0]
    short = sum(len(values) for _, values in segments if len(values) < LENGTH) / RATE
    segments = [
        Segment(start - origin, np.pad(values, [(0, 0), (0, 3)]) if gyro is None else values)
        for start, values in segments
        if len(values) >= LENGTH
    ]
    if not segments:
        raise HarZooError(
            f"every stretch between its gaps is shorter than a window ({LENGTH / RATE} s). Record for longer."
        )
    rate = signal.measure_rate(times, options.max_gap)
    notes = [
        f"{acceleration.sensor.layout.app} format",
        f"{sum(len(values) for _, values in segments) / RATE:.1f} s at {rate:.1f} Hz",
        f"acceleration in {acceleration.unit}, gravity {acceleration.gravity}, {signs}",
        about_gyro,
        f"{gaps} gap(s)" if gaps else "no gaps",
    ]
    notes += [f"{short:.1f} s in pieces too short to use"] * bool(short)
    notes += [f"{dropped} incomplete or repeated row(s) skipped"] * bool(dropped)
    labelled = None if labels is None else Stream(times - origin, labels)
    return Recording(name, segments, f"{name}: {'; '.join(notes)}", rate, gyro is not None, labels=labelled)


def _sensors(layouts: list[Layout], *quantities: str) -> list[Sensor]:
    found = (sensor for layout in layouts for sensor in layout.sensors if sensor.rule.quantity in quantities)
    return sorted(found, key=lambda sensor: sensor.rank)


def _acceleration(layouts: list[Layout], options: Options) -> Acceleration:
    totals, linears, gravities = (_sensors(layouts, quantity) for quantity in ("acc", "linear", "gravity"))
    if len(totals) > 1 and totals[0].rank == totals[1].rank:
        names = " and ".join(sensor.layout.table.name for sensor in totals[:2])
        raise HarZooError(f"{names} each hold acceleration. Pass one recording at a time.")
    summable = bool(linears and gravities)
    # Sensor Logger's uncalibrated file is a last resort.
    if totals and not (summable and "uncalibrated" in totals[0].rule.file):
        try:
            return _checked(totals[0], totals[0].read(), "included", options)
        except units.NoGravity:
            if not gravities:
                raise
            linears.append(totals[0])
    if linears and gravities:
        samples, gravity = linears[0].read(), gravities[0].read().stream
        if len(gravity.times):
            added = np.stack(
                [np.interp(samples.stream.times, gravity.times, axis) for axis in gravity.values.T], axis=1
            )
            total = Stream(samples.stream.times, samples.stream.values + added.astype(np.float32))
            # Where the gravity sensor has stopped, there is nothing to add.
            rows = np.abs(total.times - np.clip(total.times, *gravity.times[[0, -1]])) <= options.max_gap
            labels = None if samples.labels is None else samples.labels[rows]
            samples = Samples(Stream(total.times[rows], total.values[rows]), labels, samples.dropped_rows)
            return _checked(linears[0], samples, "added from its own sensor", options)
    if linears:
        if options.gravity:
            return _checked(linears[0], linears[0].read(), "included", options)
        raise units.NoGravity(f"{linears[0].layout.table.name or 'it'} holds linear acceleration only")
    if not layouts:
        raise HarZooError(
            "it holds no table of sensor readings. Pass a CSV or Parquet file, or an export's folder or zip."
        )
    seen = ", ".join(layouts[0].table.headers[:12])[:200] or f"{layouts[0].table.width} columns without names"
    raise HarZooError(
        f"it has no acceleration columns with gravity (found: {seen}). Name them acc_x, acc_y and acc_z, "
        "in the file or with --columns."
    )


def _checked(sensor: Sensor, samples: Samples, gravity: str, options: Options) -> Acceleration:
    times, values = samples.stream
    rate = signal.measure_rate(np.unique(times), options.max_gap)
    if 0 < rate < 0.99 * MIN_RATE:
        raise HarZooError(f"at {rate:.1f} Hz it is too slow. Record at {MIN_RATE} Hz or more, ideally {RATE:.0f}.")
    if rate > clocks.MAX_RATE:
        raise HarZooError(f"its time column implies {rate:.0f} Hz. Give --time-unit, or --rate.")
    if (seconds := np.ptp(times) if len(times) else 0) < (LENGTH - 1) / RATE - 1e-6:
        raise HarZooError(f"at {seconds:.1f} s it is shorter than a window ({LENGTH / RATE} s). Record for longer.")
    unit = sensor.unit or "m/s2" if options.gravity else units.acceleration_unit(values, rate, sensor.unit)
    stream = _converted(samples.stream, UNITS["acc"][unit], units.MAX_ACCELERATION, "acceleration")
    return Acceleration(samples._replace(stream=stream), sensor, unit, gravity)


def _converted(stream: Stream, factor: float, limit: float, what: str) -> Stream:
    if (peak := float(np.abs(stream.values).max()) * factor) > limit:
        when = stream.times[np.abs(stream.values).max(axis=1).argmax()] - stream.times[0]
        raise HarZooError(
            f"its {what} reaches {peak:.3g} at {when:.1f} s, beyond any sensor. Check the unit and that row."
        )
    return Stream(stream.times, stream.values * np.float32(factor))


def _signs(found: Acceleration, options: Options, metadata: dict[str, str]) -> tuple[bool, str]:
    ios, remark = found.sensor.rule.ios, ""
    if options.signs:
        ios = options.signs == "ios"
    elif found.sensor.layout.app == "sensor_logger" and metadata.get("platform"):
        ios = metadata["platform"] == "ios" and metadata.get("standardisation") != "true"
    elif found.sensor.layout.app == "sensor_logger":
        # Only on Android does the app write total acceleration, or uncalibrated acceleration in m/s².
        ios, remark = found.unit == "g" or found.gravity != "included", " (assumed: no Metadata.csv)"
    return ios, f"{'iOS' if ios else 'Android'} signs{remark}"


def _rotation(layouts: list[Layout], acc: Stream, options: Options) -> tuple[Stream | None, str]:
    """The gyroscope in rad/s, unless using it would cost much of the recording."""
    if not (sensors := _sensors(layouts, "gyro")):
        axis = next((layout.missing_gyro_axis for layout in layouts if layout.missing_gyro_axis), None)
        return None, f"gyroscope left out (it has no {axis} column)" if axis else "no gyroscope"
    gyro = sensors[0].read().stream
    if signal.measure_rate(np.unique(gyro.times), options.max_gap) < 0.99 * MIN_RATE:
        return None, "gyroscope left out (empty or too slow)"
    alone, together = (
        sum(
            stop - start
            for start, stop in signal.common_spans(streams, options.max_gap)
            if stop - start >= LENGTH / RATE
        )
        for streams in ([acc], [acc, gyro])
    )
    if together < 0.9 * alone - 2 or alone and not together:
        return None, f"gyroscope left out (it covers {together:.0f} s of {alone:.0f} s)"
    unit = sensors[0].unit or units.rotation_unit(gyro, acc)
    remark = "" if sensors[0].unit else " (not stated; judged from the signal)"
    return _converted(gyro, UNITS["gyro"][unit], units.MAX_ROTATION, "rotation"), f"gyroscope in {unit}{remark}"
