"""What the encoders are pre-trained on, and what they are scored on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from har_zoo import datasets
from har_zoo.datasets import Windows
from har_zoo.layers.normalization import TYPICAL_SPREAD

# MotionSense is left out, so that it can be scored as a dataset that no encoder has seen.
SOURCES = tuple(name for name in datasets.TRAINING if name != "motionsense")
LARGE = ("dsads", "wisdm", "selfback", "fallalld")
STEP = 37  # no multiple of a frame, so that overlapping windows are cut into different frames

PAPER_DATASETS = ("hhar", "mobiact", "motionsense", "realworld", "uci", "pamap2")
PAPER_ACTIVITIES = {
    "downstairs",
    "upstairs",
    "running",
    "sitting",
    "standing",
    "walking",
    "lying",
    "cycling",
    "nordic_walking",
    "jumping",
}


def training_windows(names: Sequence[str]) -> list[Windows]:
    """The sets that share each batch equally: every position of a large dataset, and the whole of a small one."""
    sets = []
    for name in names:
        for position in datasets.DATASETS[name].positions if name in LARGE else ["all"]:
            sets.append(datasets.load(name, position, step=STEP, labels="shared").without_test_subjects())
    return sets


def paper_windows(names: Sequence[str]) -> tuple[list[Windows], list[Windows]]:
    """The paper's pre-training sets, and their validation parts."""
    sets = [data.only([name for name in data.classes if name in PAPER_ACTIVITIES]) for data in map(_at_waist, names)]
    train, validation = zip(*(_standardised(data.split("time", (0.9, 0.1, 0))[:2]) for data in sets))
    return list(train), list(validation)


def parts(name: str, protocol: str, scaled: bool) -> list[Windows]:
    """Training, validation and test windows. The paper's protocol has them `scaled`; the hub's encoders take SI."""
    split = _at_waist(name).split(protocol)
    return _standardised(split) if scaled else list(split)


def _at_waist(name: str) -> Windows:
    """The paper keeps the position nearest the waist, and PAMAP2's twelve protocol activities."""
    data = datasets.load(name)
    return data.only(data.classes[:12]) if name == "pamap2" else data


def _standardised(split: Sequence[Windows]) -> list[Windows]:
    """Each sensor z-normalised by the first part, then put in the units that our encoders' own scaling undoes."""
    sensors = split[0].x.reshape(-1, 2, 3)
    mean, std = (np.repeat(stat(sensors, axis=(0, 2), dtype=np.float64), 3) for stat in (np.mean, np.std))
    gain = np.repeat(TYPICAL_SPREAD[:2], 3) / std
    return [replace(part, x=(part.x - np.float32(mean)) * np.float32(gain)) for part in split]
