"""Scores of predictions against labels, in per cent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn import metrics


@dataclass(frozen=True)
class Scores:
    """Averages are over the classes that occur in `truth`."""

    truth: np.ndarray
    predicted: np.ndarray
    classes: Sequence[str]

    @property
    def accuracy(self) -> float:
        """Equal to micro-F1."""
        return 100 * float(np.mean(self.truth == self.predicted))

    @property
    def macro_f1(self) -> float:
        present = np.unique(self.truth)
        return 100 * float(
            metrics.f1_score(self.truth, self.predicted, labels=present, average="macro", zero_division=0)
        )

    @property
    def per_class(self) -> pd.DataFrame:
        *shares, windows = metrics.precision_recall_fscore_support(
            self.truth, self.predicted, labels=range(len(self.classes)), zero_division=0
        )
        table = pd.DataFrame(100 * np.transpose(shares), list(self.classes), ["precision", "recall", "f1"])
        return table.assign(windows=windows.astype(int))

    @property
    def confusion(self) -> np.ndarray:
        """Counts, with a row for each true class."""
        return metrics.confusion_matrix(self.truth, self.predicted, labels=range(len(self.classes)))


def calibration_error(truth: np.ndarray, probabilities: np.ndarray, bins: int = 15) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over bins of confidence."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    gaps = np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), confidence - right)
    return 100 * float(np.abs(gaps).sum() / len(truth))
