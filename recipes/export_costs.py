"""The size, latency and accuracy of anywear_activity in each device format. Run it on an idle machine."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import har_zoo
from benchmarks import no_labels
from benchmarks.few_labels import shipped_weights
from grid import Cell, Job, run_recipe
from grid.tables import markdown, write_sections
from har_zoo.datasets import Windows
from har_zoo.finetuning.scores import Scores

MODEL = "anywear_activity"
FORMATS = {"LiteRT float": ("litert", False), "LiteRT int8": ("litert", True), "ONNX": ("onnx", False)}


def one_window_at_a_time(path: Path, format: str):
    if format == "onnx":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options)
        return lambda window: session.run(None, {"windows": window})[0]
    from ai_edge_litert.interpreter import Interpreter

    serve = Interpreter(str(path), num_threads=1).get_signature_runner()
    return lambda window: serve(windows=window)["output_0"]


def costs(devices: list, weights: str) -> list:
    classes, parts, rows = har_zoo.load_pretrained(MODEL).classes, [], []
    for device in devices:
        data = har_zoo.datasets.load(*device, labels="group").split()[2]
        parts.append(data.only([name for name in data.classes if name in classes]).draw(100))
    test = Windows.concatenate(parts).in_classes(classes)
    for name, (format, int8) in FORMATS.items():
        with tempfile.TemporaryDirectory() as folder:
            done = har_zoo.export(MODEL, Path(folder, "model"), format, int8=int8)
            run, started = one_window_at_a_time(done.path, format), time.perf_counter()
            predicted = np.array([run(window[None]).argmax() for window in test.x])
        milliseconds = 1000 * (time.perf_counter() - started) / len(test)
        accuracy = round(Scores(test.y, predicted, test.classes).accuracy, 1)
        rows.append(
            {"format": name, "mb": round(done.bytes / 1e6, 2), "ms": round(milliseconds, 2), "accuracy": accuracy}
        )
    return rows


def grid(job: Job) -> list[Cell]:
    devices = [("simulated", "pocket")] if job.budget == "smoke" else list(no_labels.DEVICES.values())
    settings = {"devices": devices, "weights": shipped_weights(MODEL)}
    return [Cell(costs, settings, datasets=[name for name, _ in devices], seconds=40)]


def report(rows: pd.DataFrame, job: Job) -> None:
    table = [{"Format": r.format, "MB": r.mb, "ms a window": r.ms, "Accuracy": r.accuracy} for r in rows.itertuples()]
    write_sections(job.output / "tables.md", "Export", {f"{MODEL} on a device": markdown(table)})


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
