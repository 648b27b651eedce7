"""`predict`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from har_zoo.cli.common import start_keras, with_reader_options
from har_zoo.errors import HarZooError
from har_zoo.hub.catalogue import locate
from har_zoo.hub.light import has_light_twin

if TYPE_CHECKING:
    from har_zoo.timeline.study import Result


@with_reader_options
def predict(
    recordings: Annotated[list[Path], typer.Argument(help="Files, export folders, zips, or a folder of them.")],
    model: Annotated[str, typer.Option(help="A classifier's name or folder.")] = "anywear_activity",
    output: Annotated[Path | None, typer.Option(help="Write the timeline to this CSV file.")] = None,
    summary: Annotated[Path | None, typer.Option(help="Write the minutes of each day and activity here.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the signal and its activities here.")] = None,
    min_confidence: Annotated[float, typer.Option(min=0, max=1, help="Below this, say 'unknown'.")] = 0.4,
    scheduler: Annotated[str | None, typer.Option(help="Spread the recordings over this Dask cluster.")] = None,
    **reader: Any,
) -> None:
    """Say what the wearer did, and when."""
    from har_zoo.recordings import Options, scratch
    from har_zoo.timeline import study, time_spent

    scratch.share_heaps()
    folder, options = locate(model), Options(verbose=True, **reader)
    _check_outputs(output, summary, plot)
    sources, failures = [], 0
    for path in recordings:
        try:
            sources += study.list_recordings(path, options)
        except HarZooError as error:
            failures += _report(error)
    if not sources:
        raise typer.Exit(2)
    pictures = study.picture_paths(plot, sources) if plot else [None] * len(sources)
    for picture in pictures:
        _check_outputs(None, None, picture)
    if scheduler:  # a worker's own folder may be anywhere
        job = study.Job(str(folder.absolute()) if Path(model) == folder else model, min_confidence, options)
        outcomes = study.run_on_cluster(job, sources, pictures, scheduler)
    else:
        if not has_light_twin(model):
            start_keras()
        outcomes = study.run_here(study.Job(model, min_confidence, options), sources, pictures)
    results = []
    for outcome in outcomes:
        if isinstance(outcome, HarZooError):
            failures += _report(outcome)
            continue
        if scheduler:
            print(outcome.summary, file=sys.stderr)
        spent = time_spent(outcome.timeline)
        print(outcome.name, *(f"  {name:16}{s:9.1f} s {s / spent.sum():5.0%}" for name, s in spent.items()), sep="\n")
        results.append(outcome)
    if results:
        _write(results, len(results) + failures > 1, output, summary)
    if failures:
        raise typer.Exit(2)


def _report(error: HarZooError) -> int:
    print("har-zoo:", *str(error).split(), file=sys.stderr)
    return 1


def _check_outputs(output: Path | None, summary: Path | None, plot: Path | None) -> None:
    from har_zoo.timeline import outputs

    paths = [os.path.realpath(path) for path in (output, summary, plot) if path]
    if len(set(paths)) < len(paths):
        raise HarZooError("Two of --output, --summary and --plot name the same file. Give each its own.")
    if output:
        outputs.check_output(output, "timeline")
    if summary:
        outputs.check_output(summary, "summary")
    if plot:
        from har_zoo.plots import check_picture_path

        check_picture_path(plot)
        outputs.check_writable(plot)


def _write(results: list["Result"], named: bool, output: Path | None, summary: Path | None) -> None:
    import pandas as pd

    from har_zoo.timeline import COLUMNS, outputs, summarise

    timelines = [result.timeline.copy() for result in results]
    if any(result.person is not None for result in results):
        for result, timeline in zip(results, timelines):
            timeline.insert(len(COLUMNS), "person", result.person)
    if named:
        for result, timeline in zip(results, timelines):
            timeline.insert(len(COLUMNS), "recording", result.name)
    if output:
        outputs.write_table(pd.concat(map(outputs.with_text_times, timelines)), output, "timeline")
    if summary:
        outputs.write_table(pd.concat(map(summarise, timelines)), summary, "summary")
