"""The command line that every recipe shares."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from grid.cells import Cell
from grid.results import Results
from grid.runner import missing_datasets, pending_cells, run_cells, time_for
from har_zoo import datasets
from har_zoo.errors import HarZooError, unknown_name
from har_zoo.hub.catalogue import HUB_FOLDER

BUDGETS = ("smoke", "cpu", "paper")
FILTERS = ("table", "dataset", "method", "encoder")


@dataclass(frozen=True)
class Job:
    budget: str
    output: Path  # results, tables and plots
    work: Path  # checkpoints, and models that cells share
    hub: Path


def run_recipe(
    script: str,
    grid: Callable[[Job], list[Cell]],
    report: Callable[[pd.DataFrame, Job], None] | None = None,
    arguments: Sequence[str] | None = None,
) -> int:
    """Run the `grid` of the recipe in the file `script`, then its `report`. Returns the exit status."""
    name, options = Path(script).stem, _parser().parse_args(arguments)
    root = Path(script).resolve().parent
    # Only the cpu budget's results are committed, so that a trial cannot replace them.
    output = root / "results" / name if options.budget == "cpu" else root.parent / "runs" / f"{name}-{options.budget}"
    work = options.output or root.parent / "runs"
    hub = options.output / "pretrained" if options.output else HUB_FOLDER
    job = Job(options.budget, (options.output or output).resolve(), work.resolve() / "work", hub.resolve())
    try:
        cells, results = grid(job), Results(job.output / "results.csv")
        chosen = _filtered(cells, options)
        for missing in missing_datasets(chosen):
            count = sum(missing in cell.datasets for cell in chosen)
            where = datasets.data_folder(missing)
            print(f"{missing} is not in {where}, so {count} cell(s) cannot run. Fetch it: har-zoo datasets {missing}")
        pending = pending_cells(chosen, results)
        print(f"{len(pending)} of {len(chosen)} cells to run: about {time_for(pending)} on one core.", flush=True)
        failures = [] if options.dry_run else run_cells(chosen, results, options.scheduler, job.budget)
        if report and len(rows := results.frame(cells)):
            report(rows, job)
            print(f"Tables and plots are in {job.output}")
    except (HarZooError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
    if failures:
        print(f"{len(failures)} cell(s) failed. Run the same command to try them again.", file=sys.stderr)
    return 1 if failures else 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument(
        "--budget", choices=BUDGETS, default="cpu", help="a quick check, two cores, or the full protocol"
    )
    for kind in FILTERS:
        parser.add_argument(f"--{kind}", action="append", help=f"run only this {kind}; may be repeated")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run the cells on this Dask cluster")
    parser.add_argument("--output", type=Path, help="keep everything in this folder, apart from the committed results")
    parser.add_argument("--dry-run", action="store_true", help="estimate the time and remake the tables; run nothing")
    return parser


def _filtered(cells: list[Cell], options: argparse.Namespace) -> list[Cell]:
    def values(cell: Cell, kind: str) -> set[str]:
        return {str(value).lower() for value in (cell.tables if kind == "table" else [cell.settings.get(kind, "")])}

    chosen = cells
    for kind in FILTERS:
        if wanted := {choice.lower() for choice in getattr(options, kind) or ()}:
            known = {value for cell in cells for value in values(cell, kind)} - {""}
            if unknown := wanted - known:
                raise unknown_name(kind, unknown.pop(), sorted(known))
            chosen = [cell for cell in chosen if values(cell, kind) & wanted]
    return chosen
