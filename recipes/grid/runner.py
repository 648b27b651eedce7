"""Runs the cells that have no result yet."""

import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from filelock import Timeout

from grid.cells import Cell, Row
from grid.provenance import Checkout
from grid.results import Results
from har_zoo import datasets
from har_zoo.errors import HarZooError, import_extra

Outcome = list[Row] | str  # rows, or the traceback of a failure


def missing_datasets(cells: Sequence[Cell]) -> list[str]:
    return sorted(name for name in {name for cell in cells for name in cell.datasets} if not datasets.available(name))


def pending_cells(cells: Sequence[Cell], results: Results) -> list[Cell]:
    done, missing = results.keys(), set(missing_datasets(cells))
    unique = {cell.key: cell for cell in cells}
    return [cell for key, cell in unique.items() if key not in done and not missing & set(cell.datasets)]


def run_cells(
    cells: Sequence[Cell], results: Results, scheduler: str | None = None, budget: str = ""
) -> list[tuple[Cell, str]]:
    """Run what is pending, storing each cell as it ends, and return the failures with their tracebacks.

    With `scheduler`, cells go to that Dask cluster. Without, any number of processes can share one grid.
    """
    pending, failures = pending_cells(cells, results), []
    checkout = Checkout()
    for number in sorted({cell.stage for cell in pending}):
        stage = [cell for cell in pending if cell.stage == number]
        outcomes = _on_cluster(stage, scheduler) if scheduler else _here(stage, results)
        for cell, outcome in outcomes:
            if isinstance(outcome, str):
                failures.append((cell, outcome))
                print(f"FAILED {cell}\n{outcome}", file=sys.stderr, flush=True)
            else:
                stamp = {"budget": budget, "commit": checkout.stamp()}
                results.add(cell, [row | stamp for row in outcome])
                print(f"{_progress(pending, results)} done in {outcome[0]['seconds']:.0f} s: {cell}", flush=True)
    return failures


def time_for(cells: Sequence[Cell]) -> timedelta:
    """Roughly, on one core."""
    return timedelta(seconds=round(sum(cell.seconds for cell in cells)))


def _progress(cells: Sequence[Cell], results: Results) -> str:
    """It counts what other processes have finished, too."""
    done = results.keys()
    left = [cell for cell in cells if cell.key not in done]
    return f"[{len(cells) - len(left)} of {len(cells)}, about {time_for(left)} left]"


def _execute(cell: Cell) -> Outcome:
    started = time.monotonic()
    try:
        rows = cell.function(**cell.settings, **cell.places)
        seconds = round(time.monotonic() - started, 1)
        if isinstance(rows, dict):
            rows = [rows]
        return [row | {"seconds": seconds} for row in rows or [{}]]
    except Exception:
        return traceback.format_exc()
    finally:
        if keras := sys.modules.get("keras"):
            keras.backend.clear_session()


def _here(cells: list[Cell], results: Results) -> Iterator[tuple[Cell, Outcome]]:
    # The first pass skips cells that another process has in hand. The second waits, in case that process died.
    tried: set[str] = set()
    for timeout in (0, -1):
        for cell in cells:
            with suppress(Timeout), results.lock(cell.key).acquire(timeout):
                if cell.key not in tried | results.keys():
                    tried.add(cell.key)
                    yield cell, _execute(cell)


def _on_cluster(cells: list[Cell], scheduler: str) -> Iterator[tuple[Cell, Outcome]]:
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(scheduler)
    except (OSError, ValueError) as error:
        raise HarZooError(
            f"No Dask scheduler answers at {scheduler} ({error}). Start one, or check the address."
        ) from error
    with client:
        futures = {client.submit(_execute, cell, pure=False): cell for cell in cells}
        for future in distributed.as_completed(futures):
            try:
                yield futures[future], future.result()
            except Exception:  # such as a cell that kills every worker it is given to
                yield futures[future], traceback.format_exc()
