"""What the hub's HART and iSPL encoders are pre-trained on."""

from collections.abc import Sequence

from har_zoo import datasets
from har_zoo.datasets import Windows

# MotionSense is left out, so that it can be scored as a dataset that no encoder has seen.
SOURCES = tuple(name for name in datasets.TRAINING if name != "motionsense")
LARGE = ("dsads", "wisdm", "selfback", "fallalld")
STEP = 37  # no multiple of a frame, so that overlapping windows are cut into different frames


def training_windows(names: Sequence[str]) -> list[Windows]:
    """The sets that share each batch equally: every position of a large dataset, and the whole of a small one."""
    sets = []
    for name in names:
        for position in datasets.DATASETS[name].positions if name in LARGE else ["all"]:
            sets.append(datasets.load(name, position, step=STEP, labels="shared").without_test_subjects())
    return sets
