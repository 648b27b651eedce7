"""The table of datasets, and `load`."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from har_zoo import contract, signal
from har_zoo.datasets import dsads, hhar, mobiact, motionsense, opportunity, pamap2, realworld, simulated, uci, wisdm
from har_zoo.datasets.cache import Signals, cached_signals, resample_runs
from har_zoo.datasets.download import download, local_files
from har_zoo.datasets.source import Dataset
from har_zoo.datasets.windows import Windows
from har_zoo.errors import HarZooError, unknown_name
from har_zoo.files import cache_folder

DATASETS: dict[str, Dataset] = {
    module.DATASET.name: module.DATASET
    for module in (uci, motionsense, dsads, wisdm, pamap2, hhar, realworld, opportunity, mobiact, simulated)
}
NAMES = tuple(DATASETS)


def find(name: str) -> Dataset:
    if str(name).lower() not in DATASETS:
        raise unknown_name("dataset", name, DATASETS)
    return DATASETS[name.lower()]


def data_folder(name: str) -> Path:
    """Where the files or the archive of this dataset belong."""
    root = Path(os.environ.get("HAR_ZOO_DATA") or cache_folder() / "data").expanduser()
    return root / (find(name).subfolder or find(name).name)


def available(name: str) -> bool:
    """Whether the dataset loads without a download."""
    return find(name) is simulated.DATASET or bool(local_files(find(name), data_folder(name)))


def load(
    name: str,
    position: str | Sequence[str] | None = None,
    *,
    rate: float = contract.RATE,
    length: int = contract.LENGTH,
    step: int | None = None,
    sensors: Sequence[str] = ("acc", "gyro"),
) -> Windows:
    """A dataset as windows of `length` samples at `rate` Hz, every `step` samples (default: half a window).

    `position` is one of the dataset's positions (default: its first), several of them, or "all".
    `sensors` are taken from "acc", "gyro" and "mag", three channels each, in the order given.
    """
    dataset = find(name)
    if position == "all":
        position = dataset.positions
    positions = [position] if isinstance(position, str) else list(position or dataset.positions[:1])
    sensors = [sensors] if isinstance(sensors, str) else list(sensors)
    for kind, chosen, known in (("position", positions, dataset.positions), ("sensor", sensors, dataset.sensors)):
        for choice in chosen or [""]:
            if choice not in known:
                raise unknown_name(f"{dataset.name} {kind}", choice, known)
    step = max(1, length // 2) if step is None else step
    if not (1 <= rate <= 1000 and length >= 1 and step >= 1):
        raise HarZooError(f"rate must be 1 to 1000 Hz, length and step at least 1; got {rate}, {length}, {step}.")
    signals = _signals(dataset, float(rate), sensors, positions)
    parts = [_windows(dataset, signals, each, rate, length, step) for each in positions]
    windows = parts[0] if len(parts) == 1 else Windows.concatenate(parts)
    if not len(windows):
        raise HarZooError(
            f"{dataset.name} in {data_folder(name)} has no gapless run of {length} samples "
            f"with {', '.join(sensors)} at {', '.join(positions)}. Check that its files are complete."
        )
    return windows


def _signals(dataset: Dataset, rate: float, sensors: Sequence[str], positions: Sequence[str]) -> Signals:
    if dataset is simulated.DATASET:
        return resample_runs(dataset, dataset.read([]), rate, sensors)
    folder = data_folder(dataset.name)
    if not (files := local_files(dataset, folder)):
        download(dataset, folder)
        files = local_files(dataset, folder)
    return cached_signals(dataset, folder, files, rate, sensors, positions)


def _windows(dataset: Dataset, signals: Signals, position: str, rate: float, length: int, step: int) -> Windows:
    sizes, subject, label, device = signals[f"{position}.runs"].T
    starts = [end - size + signal.window_starts(size, length, step) for size, end in zip(sizes, np.cumsum(sizes))]
    run = np.repeat(np.arange(len(starts)), [len(each) for each in starts])
    start = np.concatenate([np.empty(0, np.int64), *starts])
    x = signal.cut_windows(signals[f"{position}.values"], start, length)
    return Windows(
        x, label[run], subject[run], dataset.classes, dataset.name, rate, dataset.test_subjects, device[run], start
    )
