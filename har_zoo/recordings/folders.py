"""Reads a collection of recordings as `Windows` to train on."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from har_zoo import signal
from har_zoo.contract import LENGTH
from har_zoo.datasets import Windows
from har_zoo.errors import HarZooError
from har_zoo.files import PathLike
from har_zoo.recordings import files, tables
from har_zoo.recordings.reader import assemble, naming_errors, one_recording
from har_zoo.recordings.recording import Options, Recording
from har_zoo.recordings.sensors import Layout
from har_zoo.recordings.vocabulary import PERSON_COLUMN

STEP = LENGTH // 2
_NAMED_PERSON = re.compile(r"(?<![a-z])(?:subject|person|user|participant)(?:[ _-]([^\W_]+)|(\d+))", re.IGNORECASE)


def read_unlabelled(source: PathLike, *, verbose: bool = True, **options: Any) -> Windows:
    """Every recording at or under `source`, as windows of one class. Each recording is a subject."""
    recordings = [recording for _, _, recording in _recordings(Path(source), Options(**options), verbose)]
    x = np.concatenate([recording.x for recording in recordings])
    subject = np.repeat(np.arange(len(recordings)), [len(recording.x) for recording in recordings])
    return Windows(x, np.zeros(len(x), int), subject, ["unlabelled"], name="your recordings")


def read_labelled(source: PathLike, *, verbose: bool = True, **options: Any) -> Windows:
    """Recordings labelled by a `label` or `activity` column, or by the subfolder of `source` that holds them.

    `subject` is the person where every recording names one, and otherwise the recording.
    """
    parts, people = [], []
    for number, (path, person, recording) in enumerate(_recordings(Path(source), Options(**options), verbose)):
        # The first folder that is not a person's; a recording's own name is not a label.
        folder = next((part for part in path.parts[:-1] if not _NAMED_PERSON.match(part)), None)
        if recording.labels is None and folder is None:
            raise HarZooError(
                f"{recording.name} has no label. Give it a 'label' column, or put it in a subfolder of {source} "
                "named after its activity."
            )
        x, labels = _by_label_column(recording) if folder is None or _varies(recording) else (recording.x, folder)
        if len(x):
            parts.append((x, np.broadcast_to(labels, len(x)), np.full(len(x), number)))
            people.append(np.full(len(x), person or ""))
    if not parts:
        raise HarZooError(f"No label in {source} lasts for a whole window ({LENGTH} samples).")
    x, labels, recording_ids = map(np.concatenate, zip(*parts))
    spellings = {label.casefold(): label for label in sorted(set(labels))}
    labels = np.array([spellings[label.casefold()] for label in labels])
    person_ids = np.concatenate(people)
    by_person = (person_ids != "").all() and len(set(person_ids)) > 1
    return Windows(x, labels, person_ids if by_person else recording_ids, name="your recordings")


def _varies(recording: Recording) -> bool:
    return recording.labels is not None and pd.Series(recording.labels.values).nunique() > 1


def _by_label_column(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """The windows that lie within one label. Rows with an empty label are left out."""
    assert recording.labels is not None
    codes, found = pd.factorize(recording.labels.values)
    names = np.array([f"{name:g}" if isinstance(name, float) else str(name).strip() for name in found] + [""])
    windows, labels = [], []
    for start, values in recording.segments:
        rows = np.searchsorted(recording.labels.times, start + np.arange(len(values)) / recording.rate + 1e-6) - 1
        for span in signal.label_spans(codes[rows]):
            name = names[codes[rows[span.start]]]
            starts = signal.window_starts((span.stop - span.start) * bool(name), LENGTH, STEP)
            windows.append(signal.cut_windows(values[span], starts, LENGTH))
            labels += [name] * len(starts)
    return np.concatenate(windows), np.array(labels, str)


def _recordings(source: Path, options: Options, verbose: bool) -> Iterator[tuple[Path, str | None, Recording]]:
    """Each recording with its path relative to `source`, and its wearer if named."""
    source = source.expanduser()
    if not source.exists():
        raise HarZooError(f"There is no file or folder {source}.")
    found = files.in_folder(source, (*files.TABLE_SUFFIXES, ".zip")) if source.is_dir() else [files.on_disk(source)]
    if not found:
        raise HarZooError(f"{source} holds no recordings (CSV, Parquet, export folders or zips).")
    for group in files.group_by_recording(found):
        path = Path(group[0].path)
        if files.is_export(group) and source.is_dir():
            path = path.parent
        relative = path.relative_to(source if source.is_dir() else source.parent)
        if files.is_export(group) and len(relative.parts) == 1:  # an export that is itself the activity's folder
            relative /= "export"
        named = _NAMED_PERSON.search(relative.as_posix())
        with naming_errors(str(path)), files.opened(Path(group[0].path)) as inside:
            layouts, _, metadata = one_recording(inside if path.suffix.lower() == ".zip" else group, options)
            for person, part in _by_person(layouts) or [
                ((named[1] or named[2]).casefold() if named else None, layouts)
            ]:
                recording = assemble(str(path), part, options, metadata)
                if verbose:
                    print(recording.summary, file=sys.stderr)
                yield relative, person, recording


def _by_person(layouts: list[Layout]) -> list[tuple[str | None, list[Layout]]]:
    """A single table with a column of people holds a recording for each."""
    if len(layouts) != 1 or (column := layouts[0].find(PERSON_COLUMN)) is None:
        return []
    table = layouts[0].table
    frame = table.read(range(table.width))
    return [
        (str(person), [Layout(replace(table, read=tables.from_frame(rows, "").read), layouts[0].options)])
        for person, rows in frame.groupby(column)
    ]
