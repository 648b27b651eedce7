"""Timelines of many recordings, here or on a Dask cluster. One that cannot be read does not stop the rest."""

import os
import re
import threading
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from har_zoo.errors import HarZooError, import_extra
from har_zoo.recordings import Options
from har_zoo.recordings.reader import only_export, read_source
from har_zoo.recordings.sources import Source, find_sources
from har_zoo.timeline import outputs
from har_zoo.timeline.classification import activities, quickest_classifier
from har_zoo.timeline.prediction import predict

CONNECT_TIMEOUT_S = 10
_ONE_AT_A_TIME = threading.Lock()  # a worker's threads would share one model, and its memory


@dataclass(frozen=True)
class Job:
    """What to do with each recording. `run` tells one command from the next, so that no worker keeps a stale model."""

    model: str
    min_confidence: float
    options: Options
    run: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Result:
    name: str
    person: str | None
    summary: str
    timeline: pd.DataFrame


Outcome = Result | HarZooError


def list_recordings(path: Path, options: Options) -> list[Source]:
    """The recordings at or under a path, without the timelines and summaries that were written there."""
    sources = find_sources(path)
    if path.is_dir():
        sources = [source for source in sources if not _is_output(source)]
    if not sources:
        raise HarZooError(f"{path} holds no recordings (CSV, Parquet, device files, export folders or zips).")
    return only_export(sources, options) or sources


def _is_output(source: Source) -> bool:
    is_table = source.archive is None and source.name.suffix.lower() == ".csv" and os.access(source.name, os.R_OK)
    return is_table and any(outputs.is_ours(source.name, kind) for kind in outputs.HEADERS)


def picture_paths(plot: Path, sources: Sequence[Source]) -> list[Path]:
    """With several recordings, each picture's name gains as much of the recording's path as tells it apart."""
    if len(sources) == 1:
        return [plot]
    names = [Path(os.path.abspath(source.name)).parts for source in sources]
    shared = min(len(os.path.commonprefix(names)), min(map(len, names)) - 1)
    paths: dict[str, Path] = {}
    for number, (source, parts) in enumerate(zip(sources, names), 1):
        name = "_".join(parts[shared:])
        path = _with_name(plot, name if source.name.is_dir() else re.sub(r"\.\w+(\.gz)?$", "", name))
        while str(path).casefold() in paths:
            path = _with_name(path, str(number))
        paths[str(path).casefold()] = path
    return list(paths.values())


def _with_name(plot: Path, name: str) -> Path:
    safe = re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", name)
    return plot.with_stem(f"{plot.stem}_{safe.encode(errors='replace')[-150:].decode(errors='ignore')}")


def run_here(job: Job, sources: Sequence[Source], pictures: Sequence[Path | None]) -> Iterator[Outcome]:
    model = quickest_classifier(job.model)
    for source, picture in zip(sources, pictures):
        yield from _outcomes(job, model, source, picture)


def run_on_cluster(
    job: Job, sources: Sequence[Source], pictures: Sequence[Path | None], scheduler: str
) -> Iterator[Outcome]:
    """The same outcomes in the same order. The workers must see the files at the same paths."""
    distributed = import_extra("distributed", "cluster")
    try:
        distributed.comm.resolve_address(scheduler)  # a client that is given a malformed one hangs at exit
        client = distributed.Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HarZooError(f"No Dask scheduler answers at {scheduler}. Start one, or check the address.") from error
    quiet = replace(job, options=replace(job.options, verbose=False))
    with client:
        futures = [
            client.submit(_on_worker, quiet, source.absolute(), picture and picture.absolute(), pure=False)
            for source, picture in zip(sources, pictures)
        ]
        for source, future in zip(sources, futures):
            try:
                yield from future.result()
            except HarZooError:  # the model's fault, and so every recording's
                raise
            except Exception as error:  # such as a recording that kills every worker it is given to
                yield HarZooError(f"{source.name} failed on the cluster ({error}). Try it without --scheduler.")


@lru_cache(maxsize=1)
def _model_on_worker(model: str, run: str) -> Any:
    return quickest_classifier(model)


def _on_worker(job: Job, source: Source, picture: Path | None) -> list[Outcome]:
    with _ONE_AT_A_TIME:
        return list(_outcomes(job, _model_on_worker(job.model, job.run), source, picture))


def _outcomes(job: Job, model: Any, source: Source, picture: Path | None) -> Iterator[Outcome]:
    for recording in read_source(source, replace(job.options, length=model.window_shape[0])):
        if isinstance(recording, HarZooError):
            yield recording
            continue
        try:
            timeline = predict(recording, model, min_confidence=job.min_confidence, verbose=job.options.verbose)
        except HarZooError as error:
            yield error if recording.name in str(error) else HarZooError(f"Cannot label {recording.name}: {error}")
            continue
        person = None if recording.name == source.title else recording.person or ""
        yield Result(recording.name, person, recording.summary, timeline)
        if picture:
            from har_zoo.timeline.plots import plot_timeline  # matplotlib is slow to import

            path = picture if person is None else _with_name(picture, person or "no person")
            try:
                plot_timeline(recording, timeline, path, activities(model))
            except OSError as error:
                yield HarZooError(f"Cannot write {path} ({error.strerror}). Check its folder and the free space.")
