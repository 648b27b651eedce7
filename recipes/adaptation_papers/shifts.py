"""The tasks that `adapt` is developed on and scored on, and the ways in which a real target differs from a tidy one."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from adaptation_papers.tasks import Task
from har_zoo import datasets
from har_zoo.datasets import Windows
from har_zoo.datasets.copies import continuous_runs
from har_zoo.signal import cut_windows, window_starts

GAITS = ("walking", "running", "upstairs", "downstairs")
POSTURES = ("sitting", "standing", "lying")
PER_CLASS = 250  # windows in each part of a task
BOUT = 8, 40  # windows: 10 to 50 s


@dataclass(frozen=True)
class Shift:
    """From one "dataset:position" to another, on `classes`, which are the datasets' own labels or shared names."""

    source: str
    target: str
    classes: tuple[str, ...]
    mirrored: bool = False  # the target's device is turned over, as if it were on the other side of the body
    person: int | None = None  # the target is this one person, and the test is their later windows

    def __str__(self) -> str:
        source, target = (domain.replace(":", " ") for domain in (self.source, self.target))
        if self.person:
            target = f"its person {self.person}"
        return f"{source} → {target}{', mirrored' if self.mirrored else ''}, {len(self.classes)} classes"


def _both_ways(one: str, other: str, classes: tuple[str, ...]) -> list[Shift]:
    return [Shift(one, other, classes), Shift(other, one, classes)]


EXERCISES = tuple(datasets.DATASETS["mex"].classes)
DEVELOPMENT = [
    *_both_ways("selfback:thigh", "selfback:wrist", (*GAITS, "sitting")),
    *_both_ways("selfback:thigh", "selfback:wrist", (*GAITS, *POSTURES)),
    *_both_ways("fallalld:waist", "fallalld:wrist", (*GAITS, "bus", "miscellaneous")),
    *_both_ways("fallalld:waist", "fallalld:neck", (*GAITS, "bus", "falling", "miscellaneous")),
    *_both_ways("motionsense:pocket", "selfback:thigh", (*GAITS, "sitting", "standing")),
    *_both_ways("motionsense:pocket", "fallalld:neck", GAITS),
    Shift("selfback:wrist", "selfback:wrist", (*GAITS, *POSTURES)),
    Shift("mex:thigh", "mex:thigh", EXERCISES),
    Shift("mex:thigh", "mex:thigh", EXERCISES, mirrored=True),
    Shift("mex:wrist", "mex:wrist", EXERCISES, mirrored=True),
    Shift("selfback:wrist", "selfback:wrist", (*GAITS, *POSTURES), person=28),
    Shift("selfback:thigh", "selfback:thigh", (*GAITS, *POSTURES), person=29),
    Shift("motionsense:pocket", "motionsense:pocket", (*GAITS, "sitting", "standing"), person=2),
    Shift("mex:thigh", "mex:thigh", EXERCISES, person=2),
]
SCORING = [
    *_both_ways("pdiot:chest", "pdiot:pocket", (*GAITS, "shuffling", "miscellaneous")),
    *_both_ways("uci:waist", "pdiot:pocket", (*GAITS[:1], *GAITS[2:], *POSTURES)),
]
SMOKE = [Shift("simulated:pocket", "simulated:pocket", GAITS, mirrored=True)]
CONDITIONS = ("even", "70% one class", "70% of the test too", "a third absent", "one class untaught", "a recording")


@lru_cache(maxsize=8)
def _domain(domain: str, classes: tuple[str, ...]) -> Windows:
    data = datasets.load(*domain.split(":"))
    names = [name if name in classes else datasets.shared_name(str(name)) for name in data.classes]
    y = np.array([classes.index(name) if name in classes else -1 for name in names])[data.y]
    return replace(data[y >= 0], y=y[y >= 0], classes=list(classes))


def task_for(shift: Shift, condition: str, seed: int) -> Task:
    """The source, the target and the test are three sets of people. The test is the dataset's test subjects."""
    source, target = (_domain(domain, shift.classes) for domain in (shift.source, shift.target))
    if shift.mirrored:
        target = replace(target, x=target.x * np.float32([-1, 1, 1, 1, -1, -1]))
    rng = np.random.default_rng(seed)
    test, target, source = target.split()[2], target.without_test_subjects(), source.without_test_subjects()
    if shift.person:
        target, _, test = target[target.subject == shift.person].split("time", (0.7, 0, 0.3))
        source = source[np.isin(source.subject, rng.permutation(np.setdiff1d(source.subject, shift.person))[:6])]
    elif source.name == target.name:
        people = rng.permutation(np.unique(target.subject))[::2]
        source, target = source[~np.isin(source.subject, people)], target[np.isin(target.subject, people)]
    unlabelled = _as_recording(target, rng) if condition == "a recording" else target.draw(PER_CLASS, seed)
    task = Task([source.draw(PER_CLASS, seed)], unlabelled, test.draw(PER_CLASS, seed))
    if condition.startswith("70%"):
        common = 0 if "walking" in shift.classes and seed == 0 else rng.integers(len(shift.classes))
        most = target.draw(4 * PER_CLASS, seed)
        if condition == "70% one class":
            return replace(task, target=replace(task, target=most).skewed(seed, common=common).target)
        return replace(task, target=most, test=test.draw(4 * PER_CLASS, seed)).skewed(seed, common=common)
    if condition == "a third absent":
        absent = rng.permutation(len(shift.classes))[: len(shift.classes) // 3]
        return Task(task.sources, *(part[~np.isin(part.y, absent)] for part in (task.target, task.test)))
    if condition == "one class untaught":
        taught = [str(name) for name in np.delete(shift.classes, rng.integers(len(shift.classes)))]
        return Task([task.sources[0].only(taught)], task.target, task.test.only(taught))
    return task


def _as_recording(data: Windows, rng: np.random.Generator) -> Windows:
    """Bouts of random activities, joined with nothing to show where one ends."""
    run, length = continuous_runs(data.x), data.x.shape[1]
    bouts: list[np.ndarray] = []
    while sum(map(len, bouts)) < min(len(data), PER_CLASS * len(data.classes)):
        first = rng.choice(np.flatnonzero(data.y == rng.choice(np.unique(data.y))))
        bouts.append(first + np.flatnonzero(run[first : first + rng.integers(*BOUT)] == run[first]))
    rows = np.concatenate(bouts)
    signal = data.x[rows, : length // 2].reshape(-1, data.x.shape[2])
    x = cut_windows(signal, window_starts(len(signal), length, length // 2), length)
    return Windows(x, data.y[rows[:-1]], classes=data.classes, rate=data.rate)
