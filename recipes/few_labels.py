"""Few labels, new people, new dataset: the shipped anywear beside its peers, on the same draws."""

import sys
from itertools import product

import numpy as np
import pandas as pd

import har_zoo
from benchmarks.earlier import RELEASE, earlier_model
from benchmarks.few_labels import linear_probe, sample, shipped_weights, target_windows, targets_for
from grid import Cell, Job, run_recipe
from grid.tables import markdown, mean_and_spread, plot_curves, write_sections
from har_zoo.adaptation.features import window_features
from har_zoo.datasets import Windows
from har_zoo.errors import import_extra
from har_zoo.finetuning.scores import Scores
from har_zoo.plots import picture

METHODS = {
    "anywear": "anywear",
    "earlier": f"anywear {RELEASE}",
    "minirocket": "MiniRocket",
    "forest": "Feature forest",
}
# Labels a class, draws, and the most test windows.
BUDGETS = {"smoke": ([1, 2], 1, 60), "cpu": ([1, 5, 10, 50, 400], 5, 2500), "paper": ([1, 5, 10, 50, 400], 5, 10**6)}


def forest(test: Windows):
    from sklearn.ensemble import RandomForestClassifier

    features = window_features(test.x)
    return lambda train, seed: (
        RandomForestClassifier(200, random_state=seed).fit(window_features(train.x), train.y).predict(features)
    )


def minirocket(test: Windows):
    """aeon's MiniRocketClassifier, but with the ridge penalty chosen on at most 1,500 windows, which is far quicker."""
    from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rocket = import_extra("aeon.transformations.collection.convolution_based", "recipes").MiniRocket

    def label(train: Windows, seed: int) -> np.ndarray:
        transform = make_pipeline(rocket(random_state=seed), StandardScaler(with_mean=False))
        features, few = transform.fit_transform(train.x.transpose(0, 2, 1)), slice(None, None, -(-len(train) // 1500))
        ridge = RidgeClassifierCV(alphas=np.logspace(-3, 3, 10)).fit(features[few], train.y[few])
        if few.step > 1:
            ridge = RidgeClassifier(ridge.alpha_).fit(features, train.y)
        return ridge.predict(transform.transform(test.x.transpose(0, 2, 1)))

    return label


def curve(dataset: str, target: str, method: str, counts: list, draws: int, most: int, weights: str = "") -> list:
    train, _, test = target_windows(target).split()
    test = sample(test, most)
    if method == "anywear":
        label = linear_probe(har_zoo.load_pretrained("anywear"), test)
    elif method == "earlier":
        label = linear_probe(earlier_model("anywear"), test)
    else:
        label = {"forest": forest, "minirocket": minirocket}[method](test)
    rows = []
    for k, seed in product(counts, range(draws)):
        scores = Scores(test.y, label(train.draw(k, seed), seed), test.classes)
        rows.append({"labels": k, "seed": seed, "protocol": "subject", "macro_f1": round(scores.macro_f1, 2)})
    return rows


def grid(job: Job) -> list[Cell]:
    (counts, draws, most), cells = BUDGETS[job.budget], []
    for method, (target, (dataset, *_)) in product(METHODS, targets_for(job.budget).items()):
        settings = {
            "dataset": dataset,
            "target": target,
            "method": method,
            "counts": counts,
            "draws": draws,
            "most": most,
        }
        if method == "anywear":
            settings["weights"] = shipped_weights("anywear")
        cells.append(Cell(curve, settings, datasets=[dataset], seconds=120))
    return cells


def report(rows: pd.DataFrame, job: Job) -> None:
    targets = [target for target in targets_for(job.budget) if target in set(rows.target)]
    table = [
        {"Target": target, "Method": name}
        | {
            f"k={k}": mean_and_spread(own.macro_f1)
            for k, own in rows[(rows.target == target) & (rows.method == method)].groupby("labels")
        }
        for target, (method, name) in product(targets, METHODS.items())
    ]
    note = (
        "Macro-F1 on the test subjects from k labelled windows a class, ± the spread over draws. anywear has seen "
        f"nothing of any target. Release {RELEASE}'s was trained on UCI's training subjects, with their labels."
    )
    write_sections(job.output / "tables.md", "Few labels", {"": note, "Few labels": markdown(table)})
    with picture(job.output / "curves.png", 1 + 2.4 * len(targets), 3.4) as figure:
        for axes, target in zip(figure.subplots(1, len(targets), sharey=True, squeeze=False)[0], targets):
            plot_curves(axes, rows[rows.target == target], "labels", "macro_f1", METHODS)
            axes.set_title(target)
        figure.axes[0].set_ylabel("macro-F1 on new people")
        figure.supxlabel("labelled windows a class", size=10)
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
