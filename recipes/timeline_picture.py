"""Draws the README's timeline: trials of one MotionSense test subject, joined end to end."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import har_zoo
from har_zoo.contract import LENGTH, RATE
from har_zoo.timeline import DEFAULT_MODEL, classification
from har_zoo.timeline.plots import plot_timeline

PICTURE = Path(__file__).resolve().parents[1] / "docs/timeline.png"
WINDOWS = [("sitting", 10), ("walking", 16), ("upstairs", 8), ("standing", 8), ("downstairs", 8), ("running", 14)]

if __name__ == "__main__":
    test = har_zoo.datasets.load("motionsense", step=LENGTH).split()[2]
    person = test[test.subject == test.subject.min()]
    samples = np.concatenate([person.only([name]).x[:count] for name, count in WINDOWS]).reshape(-1, 6)
    table = pd.DataFrame(samples, columns=[f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"])
    recording = replace(har_zoo.read_recording(table, rate=RATE), name="A phone in a pocket")
    model = classification.quickest_classifier(DEFAULT_MODEL)
    plot_timeline(recording, har_zoo.predict(recording, model), PICTURE, classification.activities(model))
