"""What a model of five lifts says of motion that it was never taught: the share that its timeline calls unknown."""

import sys

import numpy as np
import pandas as pd

import har_zoo
from benchmarks.few_labels import shipped_weights
from grid import Cell, Job, run_recipe
from grid.tables import markdown, mean_and_spread, write_sections
from har_zoo import datasets
from har_zoo.datasets import Windows
from har_zoo.datasets.copies import continuous_runs
from har_zoo.timeline import classification

ENCODER = "anywear"
TAUGHT = 5
NOT_LIFTS = ("rest", "jumping_jack")
# The dataset, its position and the classes. All are from a wrist, as uLift is.
ELSEWHERE = {
    "Walking, WISDM": ("wisdm", "watch", ["walking"]),
    "Walking, WEDA-FALL": ("weda_fall", "wrist", ["walking"]),
    "Sitting, WISDM": ("wisdm", "watch", ["sitting"]),
    "Sitting, SelfBACK": ("selfback", "wrist", ["sitting"]),
    "Desk work, WISDM": ("wisdm", "watch", ["typing", "writing"]),
}
MOST_WINDOWS = 3000  # of each kind, in whole runs


def whole_runs(data: Windows, seed: int) -> list[np.ndarray]:
    runs = np.split(data.x, np.flatnonzero(np.diff(continuous_runs(data.x))) + 1)
    shuffled = [runs[i] for i in np.random.default_rng(seed).permutation(len(runs))]
    return shuffled[: np.searchsorted(np.cumsum([len(run) for run in shuffled]), MOST_WINDOWS) + 1]


def unknown_share(chances: np.ndarray, runs: list[np.ndarray]) -> float:
    """In per cent, after the timeline's smoothing within each run."""
    decided = [
        classification.decide(own, np.ones(len(own), bool), classification.MIN_CONFIDENCE)[0]
        for own in np.split(chances, np.cumsum([len(run) for run in runs])[:-1])
    ]
    return round(100 * float(np.mean(np.concatenate(decided) == chances.shape[1])), 1)


def none_of_these(dataset: str, weights: str, seed: int) -> list:
    train, _, test = datasets.load(dataset).split()
    lifts = np.random.default_rng(seed).permutation([name for name in train.classes if name not in NOT_LIFTS]).tolist()
    model = har_zoo.finetune(ENCODER, train.only(lifts[:TAUGHT]))
    kinds = {
        "The five lifts, by new people": test.only(lifts[:TAUGHT]),
        "Lifts that were not taught": test.only(lifts[TAUGHT:]),
    }
    if dataset != "simulated":
        for kind, (name, position, classes) in ELSEWHERE.items():
            kinds[kind] = datasets.load(name, position).only(classes).split()[2]
    rows = []
    for kind, data in kinds.items():
        runs = whole_runs(data, seed)
        x = np.concatenate(runs)
        unknown = unknown_share(classification.class_probabilities(model, x), runs)
        rows.append(
            {"motion": kind, "unknown": unknown, "by_confidence": unknown_share(model.predict(x, verbose=0), runs)}
        )
    return rows


def grid(job: Job) -> list[Cell]:
    smoke = job.budget == "smoke"
    needs = ["simulated"] if smoke else ["ulift", *dict.fromkeys(name for name, _, _ in ELSEWHERE.values())]
    shared = {"dataset": needs[0], "weights": shipped_weights(ENCODER)}
    return [
        Cell(none_of_these, shared | {"seed": seed}, datasets=needs, seconds=20) for seed in range(1 if smoke else 5)
    ]


def report(rows: pd.DataFrame, job: Job) -> None:
    table = [
        {
            "Motion": motion,
            "`unknown`, %": mean_and_spread(own.unknown),
            "Range": f"{own.unknown.min():.1f} to {own.unknown.max():.1f}",
            "By low confidence alone": mean_and_spread(own.by_confidence),
        }
        for motion, own in rows.groupby("motion", sort=False)
    ]
    write_sections(job.output / "tables.md", "Your own model", {"None of these": markdown(table)})


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
