"""Trains anywear and anywear_activity (--table hub), and measures them: their parts, window lengths and answers."""

import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import har_zoo
from benchmarks import no_labels
from benchmarks.earlier import RELEASE, earlier_model
from benchmarks.few_labels import five_label_score, linear_labels, sample, shipped_weights, target_windows, targets_for
from grid import Cell, Job, run_recipe
from grid.tables import NOT_RUN, markdown, with_columns, write_sections
from har_zoo import datasets
from har_zoo.datasets import Windows
from har_zoo.finetuning.scores import Scores
from har_zoo.hub.light import light_path

FULL = {"upright": 42_000, "device": 80_000}, 8000
BUDGETS = {
    "smoke": ({"upright": 2, "device": 2}, 2),
    "cpu": FULL,
    "paper": FULL,
}  # steps: the networks', the classifier's
# The blocks of the embedding that each variant drops.
VARIANTS = {
    "anywear": [],
    "without the upright network": ["activity", "early_stages"],
    "without its early stages": ["early_stages"],
    "without the device network": ["device"],
    "without the spectrum": ["spectrum"],
    "without the axes' shares": ["axes"],
}
WITH_EARLIER = f"with {RELEASE}'s descriptors beside it"
LENGTHS = {"1 s": 50, "2.56 s": 128, "5.12 s": 256, "10 s": 500}


def network(encoder: str, sources: list, steps: int, job: Job) -> dict:
    from anywear_training.network import trained_network

    training = trained_network(encoder, sources, steps, job.work).card.training
    return {"core_minutes": round(training["core_seconds"] / 60, 1), "loss": round(training["loss"], 3)}


def _publish(model, name: str, description: str, scores: dict, job: Job) -> dict:
    from har_zoo.hub.export import publish

    command = f"python recipes/anywear.py --table hub --budget {job.budget}"
    model.card = replace(model.card, description=description, scores=scores, command=command)
    publish(model, name, final=job.budget == "cpu", hub=job.hub)
    return {"model": name, "core_minutes": round(model.card.training["core_seconds"] / 60, 1)}


def hub_encoder(sources: list, steps: dict, job: Job) -> dict:
    from anywear_training.network import trained_anywear

    encoder, scores = trained_anywear(sources, steps, job.work), {}
    for target in targets_for(job.budget):
        train, _, test = target_windows(target).split()
        scores[f"macro-F1 on {target} from 5 labels a class"] = five_label_score(encoder, train, sample(test, 2500))
    scores["note"] = "It has seen none of these datasets."
    return _publish(encoder, "anywear", "The default encoder, for a device worn anywhere, at any angle.", scores, job)


def _devices(job: Job) -> dict:
    return {"UCI": ("simulated", "pocket")} if job.budget == "smoke" else no_labels.DEVICES


def hub_classifier(sources: list, steps: int, classifier_steps: int, job: Job) -> dict:
    from anywear_training.activity import train_classifier
    from anywear_training.network import trained_network

    model = train_classifier(trained_network("upright", sources, steps, job.work), sources, classifier_steps, job.work)
    found = no_labels.measure(model, no_labels.test_windows(_devices(job)))
    scores = {f"{name}, %": value for name, value in found.items() if "gait" in name or "calibration" in name}
    scores["note"] = "It has seen none of these datasets."
    description = "A ready classifier of everyday movement, on anywear's upright network."
    row = _publish(model, "anywear_activity", description, scores, job)
    if job.budget == "cpu":
        har_zoo.export(job.hub / "anywear_activity", light_path("anywear_activity", job.hub), "litert")
    return row


def answers(model: str, weights: str, job: Job) -> list:
    classifier = earlier_model("anywear_activity") if model == RELEASE else har_zoo.load_pretrained(model)
    found = no_labels.measure(classifier, no_labels.test_windows(_devices(job)))
    return [{"variant": name, "value": value} for name, value in found.items()]


def ablation(target: str, weights: str, job: Job) -> list:
    """Five labels a class, in three folds over the target's non-test subjects."""
    encoder, data = har_zoo.load_pretrained("anywear"), target_windows(target).without_test_subjects().draw(180)
    embedded, block = encoder.predict_vetted(data.x), encoder.block_names()
    variants = {name: embedded[:, ~np.isin(block, dropped)] for name, dropped in VARIANTS.items()}
    if job.budget != "smoke":
        earlier = earlier_model("anywear")
        fixed = earlier.predict_vetted(data.x)[:, ~np.isin(earlier.features.block_names(), ["learned", "early_stages"])]
        variants[WITH_EARLIER] = np.c_[
            embedded, fixed * np.sqrt(embedded.var(axis=0).sum() / fixed.var(axis=0).sum() / 2)
        ]
    rows = []
    for variant, embeddings in variants.items():
        scores, features = [], replace(data, x=embeddings[:, None])
        for fold, seed in product(range(3), range(5)):
            held_out = np.isin(data.subject, np.unique(data.subject)[fold::3])
            train, test = features[~held_out].draw(5, seed), features[held_out]
            scores.append(Scores(test.y, linear_labels(train.x[:, 0], train.y, test.x[:, 0]), data.classes).macro_f1)
        rows.append({"variant": variant, "value": round(float(np.mean(scores)), 1)})
    return rows


def _without_gyroscope(data: Windows) -> Windows:
    return replace(data, x=data.x * np.float32([1, 1, 1, 0, 0, 0]))


def _at_12_hz(data: Windows) -> Windows:
    from har_zoo.signal import Stream, resample

    slow = [resample(Stream.even(window, 50), 0, 32, 12) for window in data.x]
    return replace(data, x=np.stack([resample(Stream.even(window, 12), 0, data.x.shape[1], 50) for window in slow]))


def other_inputs(target: str, weights: str, job: Job) -> list:
    """Five labels a class, on windows of other lengths, and as poorer devices would give them."""
    scores = {}
    for title, length in LENGTHS.items():
        train, _, test = target_windows(target, length).split()
        if len(np.unique(train.y)) == len(np.unique(test.y)) == len(train.classes):
            encoder = har_zoo.load_pretrained("anywear", length=length)
            scores[title] = five_label_score(encoder, train, sample(test, 2500))
    train, _, test = target_windows(target).split()
    encoder = har_zoo.load_pretrained("anywear")
    for title, change in (("2.56 s, no gyroscope", _without_gyroscope), ("2.56 s, sampled at 12 Hz", _at_12_hz)):
        scores[title] = five_label_score(encoder, train, sample(test, 2500), change)
    return [{"variant": name, "value": value} for name, value in scores.items()]


def grid(job: Job) -> list[Cell]:
    (steps, classifier_steps), smoke, places = BUDGETS[job.budget], job.budget == "smoke", {"job": job}
    sources = ["simulated"] if smoke else list(datasets.TRAINING)
    scoring = [target.dataset for target in targets_for(job.budget).values()]
    cells = [
        Cell(network, {"encoder": name, "sources": sources, "steps": count}, ["hub"], sources, count / 16, 0, places)
        for name, count in steps.items()
    ]
    classifier = {"sources": sources, "steps": steps["upright"], "classifier_steps": classifier_steps}
    cells += [
        Cell(hub_encoder, {"sources": sources, "steps": steps}, ["hub"], sources + scoring, 40, 1, places),
        Cell(hub_classifier, classifier, ["hub"], sources + scoring, classifier_steps / 14, 1, places),
    ]
    # These score whatever is shipped, so after --table hub, run the recipe once more.
    for target, (function, table) in product(targets_for(job.budget), [(ablation, "parts"), (other_inputs, "inputs")]):
        settings = {"target": target, "weights": shipped_weights("anywear")}
        cells.append(Cell(function, settings, [table], scoring, 30, 2, places))
    for model, weights in {"anywear_activity": shipped_weights("anywear_activity"), RELEASE: ""}.items():
        if not (smoke and model == RELEASE):
            cells.append(Cell(answers, {"model": model, "weights": weights}, ["answers"], scoring, 15, 2, places))
    return cells


def _pivot(rows: pd.DataFrame, heading: str, by: str, order: list[str]) -> str:
    values = {(row.variant, getattr(row, by)): row.value for row in rows.itertuples()}
    columns = [name for name in order if name in set(rows[by])]
    variants = dict.fromkeys(rows.variant)
    return markdown([{heading: v, **{c: values.get((v, c), NOT_RUN) for c in columns}} for v in variants])


def report(rows: pd.DataFrame, job: Job) -> None:
    rows, targets, sections = with_columns(rows, ["target", "model"]), list(targets_for(job.budget)), {}
    tables = {
        "ablation": ("What each part is worth", "Variant", "target", targets),
        "other_inputs": ("Other windows and devices", "Window", "target", targets),
        "answers": ("anywear_activity", "Share of windows, %", "model", ["anywear_activity", RELEASE]),
    }
    for kind, (title, *layout) in tables.items():
        if len(own := rows[rows.kind == kind]):
            sections[title] = _pivot(own, *layout)
    write_sections(job.output / "tables.md", "anywear", sections)


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
