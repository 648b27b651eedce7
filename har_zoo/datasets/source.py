"""What a dataset's file declares, and the parts that its reader is built from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from har_zoo.errors import HarZooError
from har_zoo.signal import Stream, label_spans

UCI_ARCHIVE = "https://archive.ics.uci.edu/static/public/"


class Run(NamedTuple):
    """One subject doing one activity, as one device recorded it."""

    subject: int
    activity: str
    position: str
    streams: Mapping[str, Stream]
    device: str = ""


@dataclass(frozen=True)
class Dataset:
    name: str
    credit: str
    licence: str
    classes: Sequence[str]
    positions: Sequence[str]  # the first is the default
    pattern: str  # the names of its data files, at any depth under its folder
    read: Callable[[list[Path]], Iterator[Run]]
    sensors: Sequence[str] = ("acc", "gyro")
    subfolder: str = ""  # when it is not `name`
    url: str | None = None
    sha256: str | None = None
    inner_archive: str | None = None  # an archive inside the publisher's archive
    test_subjects: Sequence[int] = range(0, 3000, 3)


def read_columns(
    source: Any, columns: Mapping[str, str], names: Sequence[str] | None = None, delimiter: str = ","
) -> Any:
    """The typed `columns` of a delimited file as an Arrow table. Give `names` if it has no header."""
    import pyarrow as pa
    from pyarrow import csv

    types = {
        name: pa.dictionary(pa.int32(), pa.string()) if kind == "category" else pa.type_for_alias(kind)
        for name, kind in columns.items()
    }
    try:
        return csv.read_csv(
            source,
            csv.ReadOptions(column_names=names),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(include_columns=list(columns), column_types=types),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError) as error:
        name = getattr(source, "name", source) if not isinstance(source, Path) else source
        raise HarZooError(f"{name} is not in the publisher's format ({error}). Get it again.") from error


def as_array(table: Any, names: Sequence[str]) -> np.ndarray:
    return np.column_stack([table[name].to_numpy() for name in names])


def read_numbers(path: Any, width: int, delimiter: str = " ", keep: Sequence[int] | None = None) -> np.ndarray:
    """A headerless file of `width` numbers a row. Columns outside `keep` are not parsed or returned."""
    wanted = [str(i) for i in keep or range(width)]
    table = read_columns(path, dict.fromkeys(wanted, "float64"), [str(i) for i in range(width)], delimiter)
    return as_array(table, wanted)


def runs_by_label(
    subject: int,
    position: str,
    times: np.ndarray,
    sensors: Mapping[str, np.ndarray],
    labels: np.ndarray,
    activities: Mapping[Any, str],
) -> Iterator[Run]:
    """Cut rows that share one clock at each change of label, keeping the labels in `activities`."""
    for rows in label_spans(labels):
        if activity := activities.get(labels[rows.start]):
            streams = {name: Stream(times[rows], values[rows]) for name, values in sensors.items()}
            yield Run(subject, activity, position, streams)
