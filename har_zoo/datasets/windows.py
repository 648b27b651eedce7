"""Labelled windows, and the ways to split them without a leak."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from har_zoo import contract
from har_zoo.errors import HarZooError, unknown_name

_PER_WINDOW = ("x", "y", "subject", "device", "start")


@dataclass(frozen=True, eq=False, repr=False)
class Windows:
    """Windows `x` with class indices `y`, the `subject` who wore the device, and the names of the `classes`.

    `device` tells apart devices that were worn at the same time. `start` is each window's first sample on
    one axis for the whole set, which shows the windows that overlap. Without it, windows are taken to be in
    time order and to overlap by half.
    """

    x: np.ndarray
    y: np.ndarray
    subject: np.ndarray = None  # type: ignore[assignment]
    classes: Sequence[str] = None  # type: ignore[assignment]
    name: str = "your data"
    rate: float = contract.RATE
    test_subjects: Sequence[int] | None = None
    device: np.ndarray = None  # type: ignore[assignment]
    start: np.ndarray = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        x = contract.check_windows(self.x) if len(self.x) else np.asarray(self.x, np.float32)
        y, classes = np.asarray(self.y), self.classes
        if classes is None:
            names, y = np.unique(y, return_inverse=True)
            classes = names.tolist()
        if len(y) and (y.dtype.kind not in "iuf" or not np.isin(y, np.arange(len(classes))).all()):
            raise HarZooError(
                f"y must hold class indices from 0 to {len(classes) - 1}. To use names, leave out `classes`."
            )
        zeros = np.zeros(len(x), int)
        filled = {
            "x": x,
            "y": y.astype(np.int64),
            "subject": zeros if self.subject is None else np.asarray(self.subject),
            "device": zeros if self.device is None else self.device,
            "start": np.arange(len(x)) * (x.shape[1] // 2) if self.start is None else self.start,
        }
        for field, values in filled.items():
            if field != "x" and values.shape != (len(x),):
                raise HarZooError(f"{field} needs one value for each of {len(x)} windows, not {values.shape}.")
            object.__setattr__(self, field, values)
        object.__setattr__(self, "classes", [str(name) for name in classes])

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Any) -> "Windows":
        return replace(self, **{field: getattr(self, field)[rows] for field in _PER_WINDOW})

    def __repr__(self) -> str:
        subjects = len(np.unique(self.subject))
        return f"Windows({self.name}: {self.x.shape}, {len(self.classes)} classes, {subjects} subjects)"

    @staticmethod
    def concatenate(parts: Sequence["Windows"]) -> "Windows":
        """Join sets. Classes of the same name become one class; subjects keep their ids."""
        if not parts or len({part.x.shape[1:] for part in parts}) > 1:
            raise HarZooError(f"Sets must hold windows of one shape, not {[p.x.shape[1:] for p in parts]}.")
        classes = list(dict.fromkeys(name for part in parts for name in part.classes))
        ends = np.cumsum([0, *(part.start.max(initial=0) + part.x.shape[1] for part in parts)])
        devices = np.cumsum([0, *(part.device.max(initial=0) + 1 for part in parts)])
        return replace(
            parts[0],
            x=np.concatenate([part.x for part in parts]),
            y=np.concatenate([np.array([classes.index(c) for c in part.classes])[part.y] for part in parts]),
            subject=np.concatenate([part.subject for part in parts]),
            device=np.concatenate([part.device + offset for part, offset in zip(parts, devices)]),
            start=np.concatenate([part.start + offset for part, offset in zip(parts, ends)]),
            classes=classes,
            name=" + ".join(dict.fromkeys(part.name for part in parts)),
        )

    def only(self, classes: Sequence[str]) -> "Windows":
        """The windows of these classes, numbered in the order given."""
        for name in classes:
            if name not in self.classes:
                raise unknown_name("activity", name, self.classes)
        index = np.array([classes.index(name) if name in classes else -1 for name in self.classes])
        kept = self[index[self.y] >= 0]
        return replace(kept, y=index[kept.y], classes=list(classes))

    def without_test_subjects(self) -> "Windows":
        """What a model may be pre-trained on if it is to be scored on this dataset later."""
        return self[~np.isin(self.subject, self.test_subjects)] if self.test_subjects else self

    def draw(self, per_class: int, seed: int = 0) -> "Windows":
        """`per_class` random windows of each class. For one seed, larger draws contain smaller ones."""
        order = np.random.default_rng(seed).permutation(len(self))
        return self[np.concatenate([order[self.y[order] == c][:per_class] for c in range(len(self.classes))])]

    def split(
        self, by: str = "subject", fractions: Sequence[float] = (0.7, 0.1, 0.2)
    ) -> tuple["Windows", "Windows", "Windows"]:
        """Training, validation and test parts.

        `by="subject"` puts no subject in two parts. `by="time"` cuts each subject's recordings of each class
        into `fractions`, as the papers do, and drops the windows that would share samples across a cut.
        """
        if by not in ("subject", "time"):
            raise unknown_name("split", by, ("subject", "time"))
        part = self._parts_by_subject() if by == "subject" else self._parts_by_time(fractions)
        return self[part == 0], self[part == 1], self[part == 2]

    def _parts_by_subject(self) -> np.ndarray:
        subjects = np.unique(self.subject)
        if self.test_subjects is not None:
            is_test = np.isin(subjects, self.test_subjects)
        else:
            is_test = subjects % 3 == 0 if subjects.dtype.kind in "iu" else np.zeros(len(subjects), bool)
            if not is_test.any() or is_test.mean() > 0.5 or len(subjects) - is_test.sum() < 2:
                is_test = np.arange(len(subjects)) % 3 == 2
        rest = subjects[~is_test]
        if len(rest) < 2 or not is_test.any():
            raise HarZooError(
                f"A split by subject needs a test subject and two others, but {self.name} has "
                f"{subjects.tolist()}. Add subjects, or use split(by='time')."
            )
        return np.isin(self.subject, rest[::-6]) + 2 * np.isin(self.subject, subjects[is_test])

    def _parts_by_time(self, fractions: Sequence[float]) -> np.ndarray:
        if len(fractions) != 3 or min(fractions) < 0 or not np.isclose(sum(fractions), 1):
            raise HarZooError(f"fractions must be three shares that add up to 1, not {tuple(fractions)}.")
        subject = np.unique(self.subject, return_inverse=True)[1]
        _, group, sizes = np.unique(
            np.c_[subject, self.device, self.y], axis=0, return_inverse=True, return_counts=True
        )
        rank = np.empty(len(self))
        rank[np.lexsort((self.start, group))] = np.arange(len(self))
        progress = (rank - (np.cumsum(sizes) - sizes)[group] + 0.5) / sizes[group]
        part = np.searchsorted(np.cumsum(fractions)[:2], progress)
        length = self.x.shape[1]
        for earlier in (0, 1):
            starts = np.sort(self.start[part == earlier])
            after, before = self.start - length, self.start + length
            overlaps = np.searchsorted(starts, before) > np.searchsorted(starts, after, "right")
            part[overlaps & (part > earlier)] = -1
        return part
