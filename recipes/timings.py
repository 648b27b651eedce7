"""Times what users do, from a cold start, on a usual input and a far larger one. Run it on an idle machine."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from har_zoo.datasets.simulated import GAITS, simulate
from har_zoo.experiments import Cell, Job, run_recipe
from har_zoo.experiments.tables import markdown, write_sections

COMMAND = "import sys, har_zoo.cli; sys.argv[1:] = '{}'.split()"
UCI = "import har_zoo; data = har_zoo.datasets.load('uci')"
ESTIMATOR = UCI + "; model = har_zoo.load_pretrained('anywear'); few = data.draw({})"
FIT = "har_zoo.ActivityClassifier(model).fit(few.x, few.y)"
DSADS = (
    "import har_zoo; load = lambda p: har_zoo.datasets.load('dsads', p)[:{}]; s, t = load('torso'), load('left_arm')"
)
# What is timed, as (set-up, statement). With no statement, it is the whole process.
TASKS = {
    "`import har_zoo`": ("", "import har_zoo"),
    "`import keras`, for comparison": ("import keras", ""),
    "`har-zoo predict`, 10 seconds": (COMMAND.format("predict 10.csv") + "; har_zoo.cli.main()", ""),
    "`har-zoo predict`, 24 hours at 50 Hz": (
        COMMAND.format("predict 86400.csv --output t.csv") + "; har_zoo.cli.main()",
        "",
    ),
    "`har-zoo demo`": (COMMAND.format("demo") + "; har_zoo.cli.main()", ""),
    "Load UCI again, from the cache": (UCI, "har_zoo.datasets.load('uci')"),
    "Load all of DSADS again, from the cache": (
        "import har_zoo; load = har_zoo.datasets.load; load('dsads')",
        "load('dsads', 'all')",
    ),
    "Parse HHAR (two generated files of 1.3 GB)": (
        "import os, har_zoo; os.environ.update(HAR_ZOO_DATA='.', HAR_ZOO_CACHE='.')",
        "har_zoo.datasets.load('hhar')",
    ),
    "`ActivityClassifier.fit`, 50 windows a class": (ESTIMATOR.format(50), FIT),
    "`ActivityClassifier.fit`, all 10,411 of UCI": (ESTIMATOR.format(10**4), FIT),
    "`adapt`, 20,000 windows each side": (DSADS.format(20_000), "har_zoo.adapt(s, t.x)"),
    "`select_sources`, two of 20,000 windows": (
        DSADS.format(20_000) + "; har_zoo.select_sources",
        "har_zoo.select_sources([s, s], t.x, 1)",
    ),
}
# The peak is read inside the child, since a forked child's rusage starts from its parent's.
TEMPLATE = """
import atexit, time
peak = lambda: next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line) / 1e6
started = time.perf_counter()
atexit.register(lambda: print("\\n", time.perf_counter() - started, peak()))
{}
started = time.perf_counter()
{}
"""


def samples(seconds: int, rate: int) -> np.ndarray:
    return np.resize(np.vstack([simulate(gait, 1, 60, rate) for gait in GAITS]), (seconds * rate, 6))


def write_recording(folder: Path, seconds: int) -> None:
    columns = dict(zip([f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"], samples(seconds, 50).T))
    csv.write_csv(pa.table({"time": np.arange(seconds * 50) / 50, **columns}), folder / f"{seconds}.csv")


def write_hhar(folder: Path) -> None:
    """Nine users, eight phones and six activities, as in the real files: 14 million rows each."""
    (folder / "hhar").mkdir()
    values, options = samples(325, 100), csv.WriteOptions(quoting_style="none")
    for sensor, axes in (("accelerometer", values[:, :3]), ("gyroscope", values[:, 3:])):
        tables = []
        for run, (user, phone, activity) in enumerate(np.ndindex(9, 8, 6)):
            index = np.arange(len(axes))
            times = 1424696631913248572 + (run * len(axes) + index) * 10**7
            names = {"User": "abcdefghi"[user], "Model": "nexus4", "Device": f"nexus4_{phone}"}
            names["gt"] = ("walk", "sit", "stand", "bike", "stairsup", "stairsdown")[activity]
            numbers = {
                "Index": index,
                "Arrival_Time": times // 10**6,
                "Creation_Time": times,
                **dict(zip("xyz", axes.T)),
            }
            tables.append(pa.table(numbers | {name: pa.repeat(text, len(axes)) for name, text in names.items()}))
        csv.write_csv(pa.concat_tables(tables), folder / f"hhar/Phones_{sensor}.csv", options)


def timing(task: str, setup: str, statement: str) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        for seconds in (10, 86400):
            if f" {seconds}.csv" in setup:
                write_recording(Path(folder), seconds)
        if "hhar" in statement:
            write_hhar(Path(folder))
        started, script = time.perf_counter(), TEMPLATE.format(setup, statement)
        done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=True)
        whole, (inner, peak) = time.perf_counter() - started, map(float, done.stdout.split()[-2:])
    return {"took_s": round(inner if statement else whole, 2), "peak_gb": round(peak, 1)}


def grid(job: Job) -> list[Cell]:
    tasks = list(TASKS.items())[: 1 if job.budget == "smoke" else None]
    return [
        Cell(
            timing,
            {"task": task, "setup": setup, "statement": statement},
            datasets=[n for n in ("uci", "dsads") if f"'{n}'" in setup],
        )
        for task, (setup, statement) in tasks
    ]


def report(rows: pd.DataFrame, job: Job) -> None:
    rows = rows.sort_values("task", key=lambda tasks: tasks.map(list(TASKS).index))
    table = [{"Task": row.task, "Seconds": row.took_s, "Peak GB": row.peak_gb} for row in rows.itertuples()]
    write_sections(job.output / "tables.md", "Timings", {"Whole tasks": markdown(table)})


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
