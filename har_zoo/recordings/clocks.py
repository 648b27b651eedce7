"""Turns a time column, however it is spelled, into seconds."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from har_zoo.errors import HarZooError
from har_zoo.recordings.tables import Table
from har_zoo.recordings.vocabulary import UNITS
from har_zoo.signal import Stream

ASK_FOR_RATE = "Give the samples a second with --rate (rate= in Python)."
MAX_RATE = 20_000
_DAY = 86_400
_TEXT_TIME = (
    r"^\s*(?:(?P<date>.*?\d)[T_ ,]+)?(?:(?P<hour>\d{1,2}):)?(?P<minute>\d{1,2}):(?P<second>\d{1,2})"
    r"(?:(?P<mark>[.,:])(?P<fraction>\d{1,12}))?\s*(?P<half>[AaPp][Mm])?\s*(?:Z|UTC|GMT)?(?P<zone>[+-]\d\d:?\d\d)?\s*$"
)


def to_seconds(table: Table, cells: pd.Series, unit: str | None, dates: pd.Series | None = None) -> np.ndarray:
    if pd.api.types.is_datetime64_any_dtype(cells):
        cells = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")
    if pd.api.types.is_timedelta64_dtype(cells):
        return (cells / pd.Timedelta(seconds=1)).to_numpy(np.float64, na_value=np.nan)
    if not pd.api.types.is_numeric_dtype(cells) and cells.dropna().head(20).astype(str).str.contains(":").mean() > 0.5:
        text = cells.astype("string")
        return _from_text(text if dates is None else dates.astype("string") + " " + text)
    numbers = table.numbers(cells)
    known = np.isfinite(numbers)
    if unit == "us" and known.any() and numbers[known].min() >= 0 and numbers[known].max() < 2**32:
        numbers = numbers.copy()
        numbers[known] = _unwrap(numbers[known], 2**32)  # a 32-bit counter overflows every 72 minutes
    return numbers * UNITS["time"][unit or _infer_unit(numbers[known])]


def _infer_unit(numbers: np.ndarray) -> str:
    """Units are a thousand times apart, so at most one of them gives a wearable's rate."""
    distinct = np.unique(numbers)
    if len(distinct) < 2:
        return "s"
    step = np.median(np.diff(distinct))
    for unit in ("s", "ms", "us", "ns"):
        scale = UNITS["time"][unit]
        if 1e9 < distinct[0] * scale < 4e9 and 1 / MAX_RATE < step * scale < 2:  # a date from 2001 on
            return unit
    if step < 0.5 or step < 1.1 and (len(distinct) < len(numbers) / 5 or (distinct % 1).any()):
        return "s"
    for unit in ("ms", "us", "ns"):
        if 1 / 900 < step * UNITS["time"][unit] < 0.5:
            return unit
    raise HarZooError(f"the time goes up by {step:g} a row, in an unknown unit. Give --time-unit, or --rate.")


def _from_text(text: pd.Series) -> np.ndarray:
    parts = pc.extract_regex(pa.chunked_array(pa.array(text, pa.string())).combine_chunks(), _TEXT_TIME)
    readable = parts.is_valid().to_numpy(zero_copy_only=False)
    unreadable = ~readable & text.notna().to_numpy()
    if unreadable.sum() > max(3, 0.02 * len(text)) or not readable.any():
        raise HarZooError(
            f"the time {str(text.iloc[int(unreadable.argmax())])[:40]!r} is not understood. {ASK_FOR_RATE}"
        )
    parts = parts.drop_null()

    def number(name: str) -> np.ndarray:
        return pc.cast(pc.utf8_lpad(parts.field(name), 1, "0"), pa.float64()).to_numpy()

    def lookup(name: str) -> tuple[list[str], np.ndarray]:
        coded = parts.field(name).dictionary_encode()
        return coded.dictionary.to_pylist(), coded.indices.to_numpy()

    digits = pc.utf8_length(parts.field("fraction")).to_numpy()
    if ":" in lookup("mark")[0]:  # after a colon comes a count, which may lack its leading zeros
        digits = digits.max()
    halves, half = lookup("half")
    hour = number("hour")
    if any(halves):
        hour = hour % 12 + 12 * np.array([name.lower() == "pm" for name in halves])[half]
    seconds = 3600 * hour + 60 * number("minute") + number("second") + number("fraction") / 10.0**digits
    zones, zone = lookup("zone")
    seconds -= np.array([int(z[0] + "1") * (3600 * int(z[1:3]) + 60 * int(z[-2:])) if z else 0 for z in zones])[zone]
    dates, date = lookup("date")
    result = np.full(len(text), np.nan)
    if any(dates):
        result[readable] = seconds + _DAY * _days(dates)[date]
    else:
        result[readable] = _unwrap(seconds, _DAY if any(lookup("hour")[0]) else 3600)
    return result


def _unwrap(clock: np.ndarray, period: float) -> np.ndarray:
    """Carry on past the point where a clock returns to zero. A long step forward is a pause, unless it steps back."""
    steps = np.diff(clock, prepend=clock[0]) / period
    return clock + period * np.cumsum((steps < -0.5).astype(int) - (steps > 0.9))


def _days(dates: list[str]) -> np.ndarray:
    """Days since 1970. Of day-first and month-first, the reading that keeps the dates within a week is taken."""
    try:
        readings = {
            tuple(parser.parse(date, dayfirst=first and not date[:4].isdigit()).toordinal() - 719_163 for date in dates)
            for first in (False, True)
        }
    except (ValueError, OverflowError) as error:
        raise HarZooError(f"a date is not understood ({str(error)[:80]}). {ASK_FOR_RATE}") from error
    closest = min(sorted(readings), key=np.ptp)
    if len(readings) > 1 and np.diff(np.sort(closest)).max(initial=0) > 7:
        raise HarZooError(f"the dates {dates[:2]} could be day first or month first. Write them as year-month-day.")
    return np.array(closest)


def repair(stream: Stream) -> tuple[Stream, np.ndarray]:
    """Give every usable row a time of its own. Also returns which rows those are, in their new order."""
    times, values = stream
    rows = np.flatnonzero(np.isfinite(times) & np.isfinite(values).all(axis=1))
    if len(rows) > 1 and np.sign(np.diff(times[rows])).sum() < 0:
        rows = rows[::-1]  # newest first
    if not (np.diff(times[rows]) > 0).all():
        distinct = rows[~pd.DataFrame(values[rows]).assign(time=times[rows]).duplicated().to_numpy()]
        _refuse_restarts(times[distinct], distinct)
        coarse = len(distinct) >= 1.5 * len(np.unique(times[distinct]))
        # Within one tick of a coarse clock, equal rows are separate samples.
        rows = rows if coarse else distinct
        rows = rows[np.argsort(times[rows], kind="stable")]
        if coarse:
            return Stream(_spread_coarse_ticks(times[rows]), values[rows]), rows
    return Stream(times[rows], values[rows]), rows


def _refuse_restarts(times: np.ndarray, rows: np.ndarray) -> None:
    """Sorting would interleave recordings that were pasted one under another."""
    steps = np.diff(times)
    back = np.flatnonzero(steps < -1)
    if 0 < len(back) < len(times) / 20:
        starts, ends = times[np.r_[0, back + 1]], times[np.r_[back, -1]]
        order = np.argsort(starts)
        if (np.maximum.accumulate(ends[order])[:-1] - starts[order][1:])[(ends - starts)[order][1:] > 1].max(
            initial=0
        ) > 1:
            raise HarZooError(
                f"its clock starts again at data row {rows[back[0] + 1] + 1}, so it holds several recordings. "
                "Split the file there, or give --rate to ignore the clock."
            )


def _spread_coarse_ticks(times: np.ndarray) -> np.ndarray:
    """Where a clock ticks more slowly than rows arrive, share each tick out among its rows."""
    ticks, first, counts = np.unique(times, return_index=True, return_counts=True)
    if len(ticks) < 3 or (tick := np.median(np.diff(ticks))) > 1.01:
        raise HarZooError(f"its time column is too coarse to give the rate. {ASK_FOR_RATE}")
    slots = counts.astype(float)
    slots[[0, -1]] = np.maximum(slots[[0, -1]], np.median(counts[1:-1]))  # the outer ticks are only partly recorded
    place = np.arange(len(times)) - np.repeat(first, counts) + 0.0
    place[: counts[0]] += slots[0] - counts[0]
    return times + place * np.repeat(np.minimum(np.diff(ticks, append=np.inf), tick) / slots, counts)
