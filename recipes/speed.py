"""Times training and prediction beside stock Keras layers. Run it on an idle machine, with a new --output."""

import json
import os
import platform
import subprocess
import sys
import time
from contextlib import nullcontext, suppress

import numpy as np
import pandas as pd

from benchmarks.flops import matmul_gflops, median_seconds, product_flops
from grid import Cell, Job, run_recipe
from grid.tables import in_order, markdown, with_columns, write_sections

BATCH = 128
NAMES = {"hart": "HART", "ispl": "iSPL", "tnnar": "TNNAR", "anywear": "anywear"}
METHODS = {"classifier": "classifier", "mae": "MAE", "simclr": "SimCLR", "data2vec": "data2vec"}
OTHER_WAYS = {"jax": "JAX", "bfloat16": "`mixed_bfloat16`"}
# Steps in each timed call: fewer where a stock one takes a second or more.
USUAL_STEPS = {"classifier": 12, "objective": 6}
STEPS = {("classifier", "ispl"): 2, ("simclr", "ispl"): 1}
EPOCH_WINDOWS = 3200  # of a short job


def build(method: str, encoder: str, way: str):
    import keras

    import har_zoo
    from benchmarks.stock_layers import stock_layers
    from har_zoo.pretraining import catalogue

    is_stock = way == "stock"
    if way == "bfloat16":
        keras.config.set_dtype_policy("mixed_bfloat16")
    with stock_layers() if is_stock else nullcontext():
        if method != "classifier":
            model = catalogue.METHODS[method](catalogue.encoder_for(method, encoder))
            model.compile(**{"jit_compile": False} if is_stock else {})
            return model
        options = {"literal": True} if encoder == "tnnar" else {}  # the network that the stock side has
        body, layers = getattr(har_zoo.models, encoder)(**options), keras.layers
        head = [layers.Dense(1024, "silu"), layers.Dropout(0.3), layers.Dense(6, "softmax")]
        model = keras.Sequential([body, *head]) if is_stock else har_zoo.classifier(body, 6, frozen=False)
        model.compile("adam", "sparse_categorical_crossentropy")
        return model


def measure(method: str, encoder: str, way: str, steps: int) -> dict:
    """In this process: plain compile, fit and predict. Each figure is the median of several calls, after a warm-up."""
    import keras

    from har_zoo.backend import with_quick_batches

    model, rng, calls = build(method, encoder, way), np.random.default_rng(0), 5 if steps > 6 else 3
    many = max(EPOCH_WINDOWS, BATCH * steps)
    x, y = rng.normal(size=(many, 128, 6)).astype("float32"), rng.integers(6, size=many)

    def fit(count: int, plainly: bool = True) -> None:
        arguments = {"x": x[:count], "y": y[:count], "batch_size": BATCH, "verbose": 0}
        model.fit(**arguments if plainly else with_quick_batches(model, arguments))

    is_short_job = steps == USUAL_STEPS["classifier"] and way in ("ours", "stock")
    first = median_seconds(lambda: fit(EPOCH_WINDOWS if is_short_job else BATCH), 1)
    row = {"first_epoch_s": first} if is_short_job else {}
    # Keras's own feeding can double a short call, which would flatter us, so a stock classifier is lent ours.
    plainly = (method, way) != ("classifier", "stock")
    row["step_ms"] = 1000 * median_seconds(lambda: fit(BATCH * steps, plainly), calls) / steps
    if method == "classifier":
        some = x[: BATCH * steps]
        model.predict(some, BATCH, verbose=0)
        row["windows_per_s"] = len(some) / median_seconds(lambda: model.predict(some, BATCH, verbose=0), calls)
        if way == "ours" and encoder in ("hart", "ispl"):
            # The backward pass makes two products for each one of the forward pass.
            flops = 3 * product_flops(lambda: model(keras.ops.convert_to_tensor(x[:BATCH])))
            row |= {"gflops": flops / row["step_ms"] / 1e6, "matmul_gflops": matmul_gflops()}
    return row


def in_new_process(arguments: list, timeout: float | None = None, **environment: str) -> dict:
    command = [sys.executable, __file__, "--measure", json.dumps(arguments)]
    done = subprocess.run(
        command, env=os.environ | environment, timeout=timeout, capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def _rounded(row: dict) -> dict:
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    return {name: round(value, 1) for name, value in row.items()} | {"machine": machine}


def comparison(method: str, encoder: str, steps: int) -> dict:
    """The stock figure is the better of oneDNN off and on, since either can win."""
    row, stock, limit = in_new_process([method, encoder, "ours", steps]), [], None
    for onednn in () if encoder == "anywear" else ("0", "1"):
        started = time.monotonic()
        with suppress(subprocess.TimeoutExpired):  # oneDNN can take minutes a step on long kernels
            stock.append(in_new_process([method, encoder, "stock", steps], limit, TF_ENABLE_ONEDNN_OPTS=onednn))
        limit = 1.2 * (time.monotonic() - started)
    for name, best in (("step_ms", min), ("windows_per_s", max), ("first_epoch_s", min)):
        if stock and name in row:
            row[f"stock_{name}"] = best(run[name] for run in stock)
    return _rounded(row)


def other_way(method: str, encoder: str, way: str, steps: int) -> dict:
    backend = "jax" if way == "jax" else "tensorflow"
    return _rounded(in_new_process([method, encoder, way, steps], KERAS_BACKEND=backend))


def grid(job: Job) -> list[Cell]:
    cells = []
    for method in METHODS:
        for encoder in NAMES if method == "classifier" else ("hart", "ispl"):
            steps = STEPS.get((method, encoder), USUAL_STEPS["classifier" if method == "classifier" else "objective"])
            settings = {"method": method, "encoder": encoder, "steps": 1 if job.budget == "smoke" else steps}
            cells.append(Cell(comparison, settings, ["stock"], seconds=60))
            if method == "classifier" and encoder != "anywear":
                cells += [Cell(other_way, settings | {"way": way}, ["ways"], seconds=20) for way in OTHER_WAYS]
    return cells


def report(rows: pd.DataFrame, job: Job) -> None:
    def versus(ours: float, stock: float, ratio: float, digits: int = 0) -> str:
        if np.isnan(ours):
            return ""
        shown = f"{ours:,.{digits}f}"
        return shown if np.isnan(stock) else f"{shown} against {stock:,.{digits}f}: **{ratio:.1f}×**"

    measures = "step_ms", "windows_per_s", "first_epoch_s"
    rows = with_columns(rows, [*measures, *(f"stock_{name}" for name in measures), "gflops", "matmul_gflops", "way"])
    rows = in_order(rows, method=METHODS, encoder=NAMES)
    table = [
        {
            "Model": f"{NAMES[r.encoder]} {METHODS[r.method]}",
            "Training, ms a step": versus(r.step_ms, r.stock_step_ms, r.stock_step_ms / r.step_ms),
            "Prediction, windows a second": versus(
                r.windows_per_s, r.stock_windows_per_s, r.windows_per_s / r.stock_windows_per_s
            ),
            "First epoch, s": versus(
                r.first_epoch_s, r.stock_first_epoch_s, r.stock_first_epoch_s / r.first_epoch_s, digits=1
            ),
            "GFLOP/s": "" if np.isnan(r.gflops) else f"{r.gflops:.0f} of {r.matmul_gflops:.0f}",
        }
        for r in rows[rows.kind == "comparison"].itertuples()
    ]
    ways = [
        {"Classifier": NAMES[encoder]}
        | {OTHER_WAYS[r.way]: f"{r.step_ms:,.0f} ms; {r.windows_per_s:,.0f} a second" for r in own.itertuples()}
        for encoder, own in rows[rows.kind == "other_way"].groupby("encoder", sort=False)
    ]
    sections = {"Against stock layers": markdown(table), "JAX and bfloat16": markdown(ways)}
    write_sections(job.output / "tables.md", "Speed", sections)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(*json.loads(sys.argv[2]))))
    else:
        sys.exit(run_recipe(__file__, grid, report))
