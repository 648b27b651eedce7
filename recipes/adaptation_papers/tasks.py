"""Every task of the TNNAR and VaCDA papers, under each paper's protocol."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from har_zoo import datasets
from har_zoo.datasets import Windows

POSITIONS = {
    "dsads": {"T": "torso", "RA": "right_arm", "LA": "left_arm", "RL": "right_leg", "LL": "left_leg"},
    "opportunity": {
        "B": "back",
        "RUA": "right_upper_arm",
        "RLA": "right_lower_arm",
        "LUA": "left_upper_arm",
        "LLA": "left_lower_arm",
    },
    "pamap2": {"H": "hand", "C": "chest", "A": "ankle"},
    "wisdm": {"phone": "phone", "watch": "watch"},
}
COMMON_CLASSES = ["walking", "sitting", "lying", "standing"]
VACDA_RATES = {"dsads": 25, "opportunity": 30, "pamap2": 100, "wisdm": 20}
VACDA_CLASSES = {
    "dsads": [
        "standing",
        "lying",
        "upstairs",
        "walking",
        "running",
        "stepper",
        "cross_trainer",
        "rowing",
        "jumping",
        "basketball",
    ],
    "opportunity": COMMON_CLASSES,
    "pamap2": ["lying", "sitting", "standing", "walking", "vacuuming", "ironing"],
    "wisdm": ["walking", "running", "stairs", "sitting", "standing", "kicking", "catching", "dribbling"],
}
WISDM_SOURCES, WISDM_TARGETS = [1600, 1604, 1606, 1607, 1611, 1612, 1615], [1632, 1634, 1636]

# Tasks are in the order of the rows of printed/*.csv.
# A domain is "dataset:position", or for VaCDA's cross-person tasks, "dataset:subject".
TNNAR_SINGLE = [
    ("dsads:RA", "dsads:LA"),
    ("dsads:RL", "dsads:LL"),
    ("dsads:RA", "dsads:T"),
    ("opportunity:RUA", "opportunity:LUA"),
    ("opportunity:RLA", "opportunity:LLA"),
    ("opportunity:RLA", "opportunity:B"),
    ("opportunity:RUA", "opportunity:B"),
    ("pamap2:H", "pamap2:C"),
    ("pamap2:C", "opportunity:B"),
    ("dsads:T", "pamap2:C"),
    ("opportunity:B", "dsads:T"),
]
TNNAR_MULTIPLE = ["dsads:RA", "dsads:T", "dsads:RL", "opportunity:RLA"]


def _leave_one_out(dataset: str, members: list, targets: list) -> list[tuple[list[str], str]]:
    return [([f"{dataset}:{m}" for m in members if m != target], f"{dataset}:{target}") for target in targets]


VACDA_TABLES = {
    "I": [
        task
        for name in ("dsads", "opportunity", "pamap2")
        for task in _leave_one_out(name, *[list(POSITIONS[name])] * 2)
    ],
    "II": _leave_one_out("dsads", list(range(1, 9)), [8, 7, 6])
    + _leave_one_out("opportunity", [1, 2, 3, 4], [4, 3, 2])
    + _leave_one_out("wisdm", WISDM_SOURCES, WISDM_TARGETS),
    "III": _leave_one_out("wisdm", ["phone", "watch"], ["watch", "phone"]),
}


@dataclass(frozen=True)
class Task:
    sources: list[Windows]
    target: Windows  # methods are given its `x` alone
    test: Windows

    @property
    def classes(self) -> list[str]:
        return list(self.test.classes)

    def skewed(self, seed: int, share: float = 0.7, common: int | None = None) -> "Task":
        """The same task where one class, `common` or the seed's pick, makes up `share` of the target and the test."""
        rng = np.random.default_rng(seed)
        if common is None:
            common = rng.choice(np.unique(self.test.y))

        def skew(data: Windows) -> Windows:
            most, rest = np.flatnonzero(data.y == common), np.flatnonzero(data.y != common)
            return data[np.sort(np.r_[most, rng.permutation(rest)[: round(len(most) * (1 - share) / share)]])]

        target = skew(self.target)
        return replace(self, target=target, test=target if self.test is self.target else skew(self.test))


def dataset_of(domain: str) -> str:
    return domain.split(":")[0]


@lru_cache(maxsize=10)
def tnnar_domain(domain: str) -> Windows:
    """Five-second segments of all three sensors."""
    name, position = domain.split(":")
    return datasets.load(name, POSITIONS[name][position], rate=25, length=125, step=125, sensors=("acc", "gyro", "mag"))


def tnnar_task(sources: list[str], target: str) -> Task:
    """Adapt on every target window, and score on the same windows."""
    parts = [tnnar_domain(domain) for domain in (*sources, target)]
    if len({part.name for part in parts}) > 1:
        parts = [part.only(COMMON_CLASSES) for part in parts]
    return Task(parts[:-1], parts[-1], parts[-1])


@lru_cache(maxsize=1)
def _vacda_positions(name: str) -> dict[str, Windows]:
    positions = {}
    for short, position in POSITIONS[name].items():
        data = datasets.load(name, position, rate=VACDA_RATES[name], length=100, step=90, sensors="acc")
        kept = np.isin(data.subject, WISDM_SOURCES + WISDM_TARGETS) if name == "wisdm" else data.subject != 103
        positions[short] = data[kept].only(VACDA_CLASSES[name])
    return positions


def vacda_task(sources: list[str], target: str) -> Task:
    """Adapt on the training parts of a 60/20/20 split in time, and score on the target's test part."""

    def split(domain: str) -> tuple[Windows, ...]:
        name, member = domain.split(":")
        positions = _vacda_positions(name)
        data = positions.get(member) or Windows.concatenate([p[p.subject == int(member)] for p in positions.values()])
        return data.split("time", (0.6, 0.2, 0.2))

    unlabelled, _, test = split(target)
    return Task([split(domain)[0] for domain in sources], unlabelled, test)
