"""Public datasets as `Windows` in the input contract."""

from har_zoo.datasets.catalogue import DATASETS, NAMES, available, data_folder, load
from har_zoo.datasets.windows import Windows

__all__ = ["DATASETS", "NAMES", "Windows", "available", "data_folder", "load"]
