"""What a ready classifier makes of the scoring datasets' test subjects, window by window."""

from typing import Any

import numpy as np

from benchmarks.few_labels import LIFTS
from har_zoo import datasets
from har_zoo.datasets import Windows
from har_zoo.finetuning.scores import calibration_error

GAITS = ("walking", "running", "upstairs", "downstairs")
MOVING_ABOUT = (*GAITS, "cycling", "jumping")
DEVICES = {"PDIoT chest": ("pdiot", "chest"), "PDIoT pocket": ("pdiot", "pocket"), "UCI": ("uci", "waist")}
DEVICES |= {"WEDA-FALL": ("weda_fall", "wrist"), "uLift": ("ulift", "wrist")}
NO_CLASS = {"uLift": LIFTS, "WEDA-FALL": ["clapping", "opening_door", "hitting_table"]}
PER_CLASS = 400


def test_windows(devices: dict[str, tuple[str, str]]) -> dict[str, Windows]:
    return {title: datasets.load(*device).split()[2].draw(PER_CLASS) for title, device in devices.items()}


def groups_of(data: Windows) -> np.ndarray:
    return np.array([datasets.group_of(str(name)) for name in data.classes])[data.y]


def measure(model: Any, sets: dict[str, Windows]) -> dict[str, float]:
    """Percentages, by what they measure."""
    classes, found, truths, chances = np.array(model.classes), {}, [], []
    for title, data in sets.items():
        probabilities = model.predict_vetted(data.x)
        called, own, group = classes[probabilities.argmax(axis=1)], np.array(data.classes)[data.y], groups_of(data)
        if title.startswith(("PDIoT", "UCI")):
            found[f"{title}: gaits given their own name"] = np.mean((called == own)[np.isin(own, GAITS)])
        for name in (*GAITS, "shuffling"):
            if name in own:
                found[f"{title}: {name} called {group[own == name][0]}"] = np.mean((called == group)[own == name])
        if (group == "still").any():
            found[f"{title}: postures called still"] = np.mean(called[group == "still"] == "still")
        if title in NO_CLASS:
            wrong = np.isin(called[np.isin(own, NO_CLASS[title])], MOVING_ABOUT)
            found[f"{title}: exercises and gestures called a gait, cycling or jumping"] = wrong.mean()
        # A model with no `other` is wrong on those windows, whatever it says.
        is_scored = ~np.isin(group, ["mixed", "stairs"])
        truths.append([model.classes.index(name) if name in classes else -1 for name in group[is_scored]])
        chances.append(probabilities[is_scored])
    error = calibration_error(np.concatenate(truths), np.concatenate(chances))
    return {name: round(100 * float(share), 1) for name, share in found.items()} | {
        "calibration error": round(error, 1)
    }
