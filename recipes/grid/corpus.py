"""The real data that the shipped HART and iSPL encoders are trained on."""

from collections.abc import Sequence

from har_zoo import datasets
from har_zoo.datasets import Windows

REAL = ("uci", "motionsense", "dsads", "wisdm")
# The small datasets are cut more densely, so that a long run does not see the same few crops.
STEPS = {"uci": 16, "motionsense": 32}


def training_windows(names: Sequence[str] = REAL, length: int = 128) -> list[Windows]:
    """Every position of each dataset, less its test subjects."""
    sets = (datasets.load(name, "all", length=length, step=STEPS.get(name)) for name in names)
    return [data.without_test_subjects() for data in sets]
