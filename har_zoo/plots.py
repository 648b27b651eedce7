"""The pictures that the commands make."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from har_zoo.errors import HarZooError
from har_zoo.files import PathLike, replacing

TRACE_POINTS = 4000


def check_picture_path(path: PathLike) -> None:
    if Path(path).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise HarZooError(f"{path} is not a picture's name. End it in .png, .svg or .pdf.")


@contextmanager
def picture(path: PathLike, width: float, height: float) -> Iterator[Figure]:
    """A figure that is saved to `path` when the block ends. Names in it are plain text, never TeX."""
    check_picture_path(path)
    with matplotlib.rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with replacing(path) as draft:
            figure.savefig(draft, dpi=110)


def plot_confusion(scores: Any, title: str, path: PathLike) -> None:
    counts, ticks = scores.confusion, range(len(scores.classes))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    size = 3.5 + 0.38 * len(counts)
    with picture(path, size, size) as figure:
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in zip(*counts.nonzero()):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=8)
        axes.set_xticks(ticks, scores.classes, rotation=45, ha="right")
        axes.set_yticks(ticks, scores.classes)
        axes.set(xlabel="predicted", ylabel="true")
        axes.set_title(title, size=10)


def plot_timeline(recording: Any, timeline: pd.DataFrame, path: PathLike) -> None:
    """The size of the acceleration and the rotation, over the activities."""
    names = sorted(set(timeline.activity))
    palette = matplotlib.colormaps["tab10" if len(names) <= 10 else "tab20"]
    colours = {name: "0.6" if name == "unknown" else palette(i % palette.N) for i, name in enumerate(names)}
    labels = ["acceleration (m/s²)", "rotation (rad/s)"][: 1 + recording.has_gyroscope]
    with picture(path, 11, 1.5 + 1.7 * len(labels)) as figure:
        panels = figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0]
        for sensor, (axes, label) in enumerate(zip(panels, labels)):
            axes.plot(*_trace(recording, sensor), color="0.15", linewidth=0.6)
            for name, rows in timeline.groupby("activity"):
                spans = list(zip(rows.start_s, rows.end_s - rows.start_s))
                axes.broken_barh(
                    spans, (0, 1), transform=axes.get_xaxis_transform(), color=colours[name], alpha=0.35, lw=0
                )
            axes.set(ylabel=label, xmargin=0)
        panels[-1].set_xlabel("seconds")
        panels[0].set_title(recording.name, size=10)
        figure.legend([Patch(color=colours[name], alpha=0.35) for name in names], names, loc="outside right upper")


def _trace(recording: Any, sensor: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest value of each stride, which looks like the whole signal, with NaN at gaps."""
    stride = max(1, round(recording.seconds * recording.rate / TRACE_POINTS))
    times, sizes = [], []
    for start, values in recording.segments:
        size, at = np.linalg.norm(values[:, 3 * sensor : 3 * sensor + 3], axis=1), np.arange(0, len(values), stride)
        times += [start + np.repeat(at, 2) / recording.rate, [np.nan]]
        sizes += [np.c_[np.minimum.reduceat(size, at), np.maximum.reduceat(size, at)].ravel(), [np.nan]]
    return np.concatenate(times), np.concatenate(sizes)
