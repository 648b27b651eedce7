"""The card that says what a saved model is and where its weights came from."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, get_origin

import numpy as np

from har_zoo import contract
from har_zoo.datasets import DATASETS, Windows
from har_zoo.errors import HarZooError

FORMAT_VERSION = 1
CARD_FILE = "card.json"


@dataclass(frozen=True)
class Card:
    format_version: int = FORMAT_VERSION
    name: str = ""
    description: str = ""
    base: str = ""  # the saved model that training started from
    classes: list[str] = field(default_factory=list)  # empty for an encoder
    input: dict[str, Any] = field(default_factory=dict)
    datasets: list[dict[str, Any]] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    command: str = ""
    precision: str = "float32"
    sha256: str = ""
    architecture: dict[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def derive(cls, start: Any, data: Sequence[Windows] = (), labelled: bool = True, **entries: Any) -> "Card":
        """The card for a model trained on `data` from the model `start`, whose datasets it inherits."""
        earlier = getattr(start, "card", None) or cls()
        return cls(
            base=earlier.name or earlier.base,
            input=describe_input(data) if data else earlier.input,
            datasets=[*earlier.datasets, *(describe_data(part, labelled) for part in data)],
            **entries,
        )

    @classmethod
    def read(cls, folder: Path) -> "Card":
        path = folder / CARD_FILE
        try:
            entries = json.loads(path.read_text(encoding="utf-8"))
            newer = entries["format_version"] > FORMAT_VERSION
            for entry in () if newer else fields(cls):
                if not isinstance(entries[entry.name], get_origin(entry.type) or entry.type):  # type: ignore[arg-type]
                    raise TypeError(f"'{entry.name}' has the wrong type")
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise HarZooError(f"The card {path} is damaged ({error!r}). Save or copy the model again.") from error
        if newer:
            raise HarZooError(
                f"{folder} is in format version {entries['format_version']}, newer than this har_zoo reads "
                f"({FORMAT_VERSION}). Upgrade har_zoo."
            )
        return cls(**{entry.name: entries[entry.name] for entry in fields(cls)})

    def write(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n", "utf-8")

    def exposure(self, dataset: str) -> str:
        """The remark that belongs beside a score on `dataset`; empty if the model has not seen it."""
        seen = [entry for entry in self.datasets if entry["name"] == dataset and dataset in DATASETS]
        if not seen:
            return ""
        how = "with their labels" if any(entry["labelled"] for entry in seen) else "unlabelled"
        tested = any(set(entry["subjects"]) & set(DATASETS[dataset].test_subjects) for entry in seen)
        who = "subjects, test subjects included," if tested else "training subjects"
        return f"This encoder has seen {dataset}'s {who} {how}."

    def __str__(self) -> str:
        lines = [": ".join(filter(None, (self.name, self.description)))]
        lines += [f"  started from: {self.base}"] * bool(self.base)
        lines += [f"  classes: {', '.join(self.classes)}"] * bool(self.classes)
        lines += [f"  data: {d['name']}, {len(d['subjects'])} subjects ({d['licence']})" for d in self.datasets]
        lines += [f"  training: {', '.join(f'{k}={v}' for k, v in self.training.items())}"] * bool(self.training)
        lines += [f"  score: {name}: {value}" for name, value in self.scores.items()]
        return "\n".join(lines + [f"  rebuild: {self.command}"] * bool(self.command))


def describe_input(data: Sequence[Windows]) -> dict[str, Any]:
    with_gyroscope = np.concatenate([part.x[:, :, 3:6].any(axis=(1, 2)) for part in data]).mean()
    gyroscope = "required" if with_gyroscope > 0.95 else "optional" if with_gyroscope else "unused"
    return contract.describe(data[0].x.shape[1:], data[0].rate) | {"gyroscope": gyroscope}


def describe_data(data: Windows, labelled: bool) -> dict[str, Any]:
    known = DATASETS.get(data.name)
    return {
        "name": data.name,
        "credit": known.credit if known else "",
        "licence": known.licence if known else "not stated",
        # Users' subjects may be people's names, which do not belong in a file that gets shared.
        "subjects": np.unique(data.subject).tolist() if known else list(range(len(np.unique(data.subject)))),
        "windows": len(data),
        "labelled": labelled,
    }
