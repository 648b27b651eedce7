"""Times what users do, from a cold start, on a usual input and a far larger one. Run it on an idle machine."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from grid import Cell, Job, run_recipe
from grid.tables import markdown, write_sections
from har_zoo.datasets.simulated import GAITS, simulate

UCI = "import har_zoo; data = har_zoo.datasets.load('uci'); many = data[[i % len(data) for i in range({n})]]; "
ANYWEAR = UCI + "model = har_zoo.load_pretrained('anywear'); "
MAE_HART = UCI + "model = har_zoo.load_pretrained('mae_hart_lodo_hhar'); "
DSADS = (
    "import har_zoo; load = lambda p: har_zoo.datasets.load('dsads', p); spread = lambda d: d[:: len(d) // {n}][:{n}]; "
    "s, t = spread(load('torso')), spread(load('left_arm')); "
)
FRESH_CACHE = "import os, har_zoo; os.environ['HAR_ZOO_CACHE'] = '.'; "


class Task(NamedTuple):
    """With no statement, the whole process is timed. With a size, `{n}` is that and then ten times that."""

    setup: str
    statement: str = ""
    size: int | None = None
    unit: str = "windows"


def command(line: str, size: int | None = None, unit: str = "s") -> Task:
    return Task(f"import sys, har_zoo.cli; sys.argv[1:] = '{line}'.split(); har_zoo.cli.main()", "", size, unit)


TASKS = {
    "`import har_zoo`": Task("", "import har_zoo"),
    "`import keras`, for comparison": Task("import keras"),
    "First `load_pretrained`, after `import keras`": Task(
        "import keras, har_zoo", "har_zoo.load_pretrained('anywear')"
    ),
    "Parse UCI": Task(FRESH_CACHE, "har_zoo.datasets.load('uci')"),
    "Parse WISDM": Task(FRESH_CACHE, "har_zoo.datasets.load('wisdm', 'all')"),
    "Parse HHAR (two generated files of 1.3 GB)": Task(
        FRESH_CACHE + "os.environ['HAR_ZOO_DATA'] = '.'", "har_zoo.datasets.load('hhar')"
    ),
    "Load WISDM again, from the cache": Task(
        "import har_zoo; load = lambda: har_zoo.datasets.load('wisdm', 'all'); load()", "load()"
    ),
    "`read_recording`": Task("from har_zoo import read_recording", "read_recording('{n}.csv')", 8640, "s"),
    "`ActivityClassifier.fit`": Task(
        ANYWEAR + "few = data.draw({n} // 6)", "har_zoo.ActivityClassifier(model).fit(few.x, few.y)", 300
    ),
    "`ActivityClassifier.fit`, 100,000 windows of 200 classes": Task(
        UCI.replace("{n}", "100_000") + "y = [i % len(data) * 200 // len(data) for i in range(100_000)]",
        "har_zoo.ActivityClassifier().fit(many.x, y)",
    ),
    "`ActivityClassifier.predict`": Task(
        ANYWEAR + "few = data.draw(5); fitted = har_zoo.ActivityClassifier(model).fit(few.x, few.y)",
        "fitted.predict(many.x)",
        10_000,
    ),
    "`finetune`, frozen MAE-HART": Task(MAE_HART, "har_zoo.finetune(model, many)", 3000),
    "`evaluate` anywear, five folds of people": Task(ANYWEAR, "har_zoo.evaluate(model, many, folds=5)", 2000),
    "Keras `fit`, one epoch of unfrozen MAE-HART": Task(
        MAE_HART
        + "model = har_zoo.classifier(model, 6, False); model.compile('adam', 'sparse_categorical_crossentropy')",
        "model.fit(many.x, many.y, 64, verbose=0)",
        3200,
    ),
    "`adapt`": Task(DSADS + "har_zoo.adapt", "har_zoo.adapt(s, t.x)", 2000),
    "`select_sources`, from two": Task(
        DSADS + "har_zoo.select_sources", "har_zoo.select_sources([s, s], t.x, 1)", 2000
    ),
    "`har-zoo predict`, 10 seconds": command("predict 10.csv"),
    "`har-zoo predict`": command("predict {n}.csv --output timeline.csv", 8640),
    "`har-zoo predict`, a week of dated CSV at 100 Hz": command(
        "predict 168_hours.csv --output timeline.csv --summary days.csv"
    ),
    "`LiveClassifier.update`, one event at 100 Hz each": Task(
        "import har_zoo; from har_zoo.datasets.simulated import simulate; live = har_zoo.LiveClassifier(); "
        "events = simulate('walking', 1, {n} // 100, 100)",
        "for i, event in enumerate(events): live.update(i / 100, event[:3], event[3:])",
        10_000,
        "updates",
    ),
    "`har-zoo finetune anywear`, on a label column": command("finetune anywear {n}.csv --output mine", 3600),
    "`har-zoo pretrain`, MAE-HART": command("pretrain 3600.csv --steps {n} --output mine", 20, "steps"),
    "`har-zoo export`, SavedModel": command("export anywear_activity --format savedmodel --output model"),
    "`har-zoo export`, LiteRT": command("export anywear_activity --format litert --output model.tflite"),
    "`har-zoo export`, ONNX": command("export anywear_activity --format onnx --output model.onnx"),
    "`har-zoo demo`": command("demo"),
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
    times = np.arange(seconds * 50) / 50
    labels = np.array(list(GAITS))[times.astype(int) // 60 % len(GAITS)]
    csv.write_csv(pa.table({"time": times, **columns, "label": labels}), folder / f"{seconds}.csv")


def write_dated_recording(folder: Path, hours: int) -> None:
    """Six channels at 100 Hz, with the date in every row and a wearer who never takes the device off."""
    names = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"]
    values, steps = samples(3600, 100), np.arange(360_000) * np.timedelta64(10, "ms")
    with (folder / f"{hours}_hours.csv").open("wb") as file:
        for hour in range(hours):
            times = np.datetime64("2024-04-01T09:00") + np.timedelta64(hour, "h") + steps
            columns = dict(zip(names, np.roll(values, 777 * hour, axis=0).astype(float).round(4).T))
            csv.write_csv(pa.table({"time": times, **columns}), file, csv.WriteOptions(include_header=not hour))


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


def timing(task: str, size: int, setup: str, statement: str) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        for seconds in re.findall(r"(\d+)\.csv", setup + statement):
            write_recording(Path(folder), int(seconds))
        for hours in re.findall(r"(\d+)_hours\.csv", setup + statement):
            write_dated_recording(Path(folder), int(hours))
        if "hhar" in statement:
            write_hhar(Path(folder))
        started, script = time.perf_counter(), TEMPLATE.format(setup, statement)
        environment = (
            os.environ | {"HAR_ZOO_CACHE": folder} if "pretrain " in setup else None
        )  # no checkpoint to resume
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=True
        )
        whole, (inner, peak) = time.perf_counter() - started, map(float, done.stdout.split()[-2:])
    return {"took_s": round(inner if statement else whole, 2), "peak_gb": round(peak, 1)}


def grid(job: Job) -> list[Cell]:
    cells = []
    for name, task in list(TASKS.items())[: 1 if job.budget == "smoke" else None]:
        for size in (task.size, 10 * task.size) if task.size else (0,):
            setup, statement = (code.replace("{n}", str(size)) for code in task[:2])
            needs = [dataset for dataset in ("uci", "dsads", "wisdm") if f"'{dataset}'" in setup + statement]
            settings = {"task": name, "size": size, "setup": setup, "statement": statement}
            cells.append(Cell(timing, settings, datasets=needs, seconds=15))
    return cells


def report(rows: pd.DataFrame, job: Job) -> None:
    table = []
    for name, task in TASKS.items():
        runs = rows[rows.task == name].sort_values("size")
        costs = [*(f"{run.took_s:.1f} s, {run.peak_gb} GB" for run in runs.itertuples()), "", ""]
        size = f"{task.size:,} {task.unit}" if task.size else ""
        table.append({"Task": name, "Size": size, "At that size": costs[0], "At ten times": costs[1]})
    write_sections(job.output / "tables.md", "Timings", {"Whole tasks": markdown(table)})


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
