"""Scores a classifier on real phone recordings: python recipes/phone_recordings.py FOLDER [MODEL]

FOLDER holds an index.csv with each recording's `path` and `activity`.
"""

import sys
from pathlib import Path

import pandas as pd

import har_zoo
from benchmarks.no_labels import MOVING_ABOUT
from har_zoo import timeline

POSTURES = {"sitting", "standing", "lying", "still"}
RIDES = {"car", "bus", "train"}


def judge(model, folder: Path) -> list[dict]:
    """It is right when its longest activity is its label. Postures count as one, and a ride may be still."""
    rows = []
    for case in pd.read_csv(folder / "index.csv").itertuples():
        spent = timeline.time_spent(har_zoo.predict(folder / case.path, model, verbose=False))
        found = spent.index[0]
        right = found == case.activity or {found, case.activity} <= POSTURES
        if case.activity in RIDES:
            right = found in ("vehicle", "still")
        row = {"recording": case.path, "activity": case.activity, "found": found, "right": right}
        rows.append(row | {"moving": round(spent[spent.index.isin(MOVING_ABOUT)].sum() / spent.sum(), 2)})
    return rows


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    classifier = har_zoo.load_pretrained(sys.argv[2] if len(sys.argv) > 2 else timeline.DEFAULT_MODEL)
    results = pd.DataFrame(judge(classifier, Path(sys.argv[1])))
    print(results[~results.right].to_string(index=False))
    print(f"{results.right.sum()} of {len(results)} right ({results.right.mean():.1%})")
    if len(rides := results[results.activity.isin(RIDES)]):
        print(f"{rides.moving.mean():.1%} of the time in vehicles is called a gait, cycling or jumping")
