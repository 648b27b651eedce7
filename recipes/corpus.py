"""The real data that shipped models are trained on."""

from collections.abc import Sequence

import numpy as np

from har_zoo import datasets
from har_zoo.datasets import Windows

REAL = ("uci", "motionsense", "dsads", "wisdm")
# The small datasets are cut more densely, so that a long run does not see the same few crops.
STEPS = {"uci": 16, "motionsense": 32}


def without_test_subjects(data: Windows) -> Windows:
    return data[~np.isin(data.subject, data.test_subjects)]


def training_windows(names: Sequence[str] = REAL) -> list[Windows]:
    """Every position of each dataset, less its test subjects."""
    return [without_test_subjects(datasets.load(name, "all", step=STEPS.get(name))) for name in names]
