"""The card that says what a saved model is and where its weights came from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, get_origin

import numpy as np

from har_zoo import contract, registration
from har_zoo.datasets import DATASETS, Windows
from har_zoo.datasets.labels import Label
from har_zoo.errors import HarZooError
from har_zoo.registration import FORMAT_VERSION

CARD_FILE = "card.json"
MAX_CARD_BYTES = 20_000_000
# A card that lacks any other field was written before that field existed, and gets its default.
REQUIRED = ("format_version", "architecture", "sha256")
DATASET_FIELDS = {"name": str, "licence": str, "subjects": list, "labelled": bool}


@dataclass(frozen=True)
class Card:
    """A model's record. `print(model.card)` shows it, and `dataclasses.replace` makes a changed one."""

    format_version: int = FORMAT_VERSION
    name: str = ""
    description: str = ""
    base: str = ""  # the saved model that training started from
    classes: list[Label] = field(default_factory=list)  # empty for an encoder
    input: dict[str, Any] = field(default_factory=dict)
    datasets: list[dict[str, Any]] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    command: str = ""
    unrecorded_training: bool = False  # whether it may have trained on more than `datasets`
    precision: str = "float32"
    sha256: str = ""
    architecture: dict[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def derive(cls, start: Any, data: Sequence[Windows] = (), labelled: bool = True, **entries: Any) -> "Card":
        """The card for a model trained on `data` from the model `start`, whose datasets it inherits."""
        from har_zoo.models.base import cards_in  # it loads Keras, which reading a card does not need

        earlier = [] if start is None else cards_in(start)
        first = earlier[0] if earlier else cls()
        inherited = [entry for card in earlier for entry in card.datasets]
        entries.setdefault("unrecorded_training", any(card.unrecorded_training for card in earlier))
        return cls(
            base=first.name or first.base,
            input=describe_input(data) if data else first.input,
            datasets=inherited + _merged([entry for part in data for entry in describe_data(part, labelled)]),
            **entries,
        )

    @classmethod
    def from_entries(cls, entries: Mapping[str, Any]) -> "Card":
        """Raises TypeError if an entry is of the wrong kind."""
        known = {entry.name: get_origin(entry.type) or entry.type for entry in fields(cls) if entry.name in entries}
        _check_types(entries, known)
        for dataset in entries.get("datasets", ()):
            _check_types(dataset, DATASET_FIELDS)
        return cls(**{name: entries[name] for name in known})

    @classmethod
    def read(cls, folder: Path) -> "Card":
        path = folder / CARD_FILE
        try:
            if path.stat().st_size > MAX_CARD_BYTES:
                raise ValueError(f"it is over {MAX_CARD_BYTES // 10**6} MB")
            entries = json.loads(path.read_text(encoding="utf-8"))
            _check_types(entries, {"format_version": int})
            refuse_newer(entries["format_version"], str(folder))
            if absent := [name for name in REQUIRED if name not in entries]:
                raise ValueError(f"it has no '{absent[0]}'")
            return cls.from_entries(entries)
        except HarZooError:
            raise
        except (ValueError, TypeError, RecursionError) as error:
            raise HarZooError(f"The card {path} is damaged ({error}). Save or copy the model again.") from error

    def write(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(self._as_json(indent=1) + "\n", "utf-8")

    def as_keras_object(self) -> dict[str, Any]:
        """The card as it travels in a model's config, and so in `.keras` files, pickles and copies."""
        text = replace(self, architecture={})._as_json()
        return {"class_name": "Card", "registered_name": registration.CARD, "config": {"json": text}}

    def _as_json(self, indent: int | None = None) -> str:
        return json.dumps(asdict(self), indent=indent, ensure_ascii=False, default=_plain_value)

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
        rows = [
            ("started from", self.base),
            ("classes", ", ".join(map(str, self.classes))),
            *(("data", f"{d['name']}, {len(d['subjects'])} subjects ({d['licence']})") for d in self.datasets),
            ("training", ", ".join(f"{name}={value}" for name, value in self.training.items())),
            *(("score", f"{name}: {value}") for name, value in self.scores.items()),
            ("rebuild", self.command),
        ]
        title = ": ".join(filter(None, (self.name, self.description)))
        return "\n".join([title, *(f"  {heading}: {text}" for heading, text in rows if text)])


def refuse_newer(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise HarZooError(
            f"{what} is in format version {version}, newer than this har_zoo reads ({FORMAT_VERSION}). Upgrade har_zoo."
        )


def describe_input(data: Sequence[Windows]) -> dict[str, Any]:
    """What a model trained on `data` takes."""
    with_gyroscope = np.concatenate([part.x[:, :, 3:6].any(axis=(1, 2)) for part in data]).mean()
    gyroscope = "optional"
    if with_gyroscope > 0.95:
        gyroscope = "required"
    elif not with_gyroscope:
        gyroscope = "unused"
    described = contract.describe(data[0].x.shape[1:], data[0].rate) | {"gyroscope": gyroscope}
    if any(contract.unit_fault(part.x) for part in data):
        described |= {"units": contract.OWN_UNITS, "gravity": contract.OWN_UNITS}
    return described


def describe_data(data: Windows, labelled: bool) -> list[dict[str, Any]]:
    """An entry for each dataset in `data`."""
    entries = []
    for origin, _, subject in data.subjects_by_dataset():
        known, subjects = DATASETS.get(origin.name), np.unique(subject).tolist()
        entries.append(
            {
                "name": origin.name,
                "credit": known.credit if known else "",
                "licence": known.licence if known else "not stated",
                # Users' subjects may be people's names, which do not belong in a file that gets shared.
                "subjects": subjects if known else list(range(len(subjects))),
                "windows": len(subject),
                "labelled": labelled,
            }
        )
    return entries


def _merged(entries: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """One entry for each public dataset, though its positions may have come as separate sets."""
    merged: dict[str | int, dict[str, Any]] = {}
    for index, entry in enumerate(entries):
        first = merged.setdefault(entry["name"] if entry["name"] in DATASETS else index, entry)
        if first is not entry:
            first["subjects"] = sorted({*first["subjects"], *entry["subjects"]})
            first["windows"] += entry["windows"]
    return list(merged.values())


def _check_types(entries: Any, types: Mapping[str, Any]) -> None:
    for name, kind in types.items():
        if not isinstance(entries, Mapping) or not isinstance(entries.get(name), kind):
            raise TypeError(f"'{name}' is missing or of the wrong type")


def _plain_value(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
