"""Leave-one-dataset-out: Tables 2 to 6 and Figures 5 to 8 of the comparison of self-supervised methods."""

import sys
import time
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from corpus import REAL
from filelock import FileLock
from flops import product_flops
from ssl_lodo_report import report

import har_zoo
from har_zoo import datasets
from har_zoo.datasets import Windows
from har_zoo.experiments import Cell, Job, run_recipe
from har_zoo.experiments.cells import digest

PAPER_DATASETS = ("hhar", "mobiact", "motionsense", "realworld", "uci", "pamap2")
METHODS, ENCODERS = ("untrained", "supervised", "simclr", "mae", "data2vec"), ("hart", "ispl")
LABELS = (1, 2, 5, 10, 20, 50, 100)
PAPER_EPOCHS, PAPER_PATIENCE = 300, 15
PAPER_ACTIVITIES = {
    "downstairs",
    "upstairs",
    "running",
    "sitting",
    "standing",
    "walking",
    "lying",
    "cycling",
    "nordic_walking",
    "jumping",
}


@dataclass(frozen=True)
class Budget:
    pool: tuple[str, ...]  # a target's sources are the rest of these
    targets: tuple[str, ...]
    seeds: int
    steps: int | None  # of pre-training; None is the paper's 300 epochs with early stopping
    epochs: tuple[int, int]  # of fine-tuning, frozen and unfrozen
    few_label_epochs: int
    few_label_seeds: int
    labels: tuple[tuple[int, ...], tuple[int, ...]] = LABELS, LABELS  # a class, frozen and unfrozen
    full_ispl_epochs: int | None = None  # unfrozen, where the full-length iSPL is too slow for `epochs`


BUDGETS = {
    "smoke": Budget(PAPER_DATASETS, PAPER_DATASETS, 1, 2, (1, 1), 1, 1, ((1, 2), (1, 2))),
    "cpu": Budget(REAL, ("uci", "motionsense"), 3, 1000, (30, 3), 20, 1, (LABELS, (1, 10, 50)), 1),
    "paper": Budget(PAPER_DATASETS, PAPER_DATASETS, 5, None, (100, 100), 50, 5),
}


def load(name: str, paper: bool) -> Windows:
    """The paper keeps the position nearest the waist, and PAMAP2's twelve protocol activities."""
    data = datasets.load(name, None if paper else "all")
    return data.only(data.classes[:12]) if name == "pamap2" else data


def standardised(parts: tuple[Windows, ...]) -> list[Windows]:
    """Each sensor z-normalised by the first part, then put in the units that our encoders' own scaling undoes."""
    from har_zoo.layers.normalization import TYPICAL_SPREAD

    sensors = parts[0].x.reshape(-1, 2, 3)
    mean, std = (np.repeat(stat(sensors, axis=(0, 2), dtype=np.float64), 3) for stat in (np.mean, np.std))
    gain = np.repeat(TYPICAL_SPREAD[:2], 3) / std
    return [replace(part, x=(part.x - np.float32(mean)) * np.float32(gain)) for part in parts]


def pretrained(method: str, encoder: str, sources: list[str], steps: int | None, job: Job):
    """Trained by whichever cell asks first, and then read from the work folder."""
    from har_zoo.pretraining.run import encoder_for

    if method == "untrained":
        return encoder_for(method, encoder)
    folder = job.work / f"{method}_{encoder}-{digest({'sources': sources, 'steps': steps})}"
    job.work.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            har_zoo.save_pretrained(_pretrain(method, encoder, sources, steps, job), folder)
    return har_zoo.load_pretrained(folder)


def _pretrain(method: str, encoder: str, sources: list[str], steps: int | None, job: Job):
    from har_zoo.training import Plan

    options = {"augmentations": ["separate_rotations"]} if (method, encoder) == ("simclr", "ispl") else {}
    sets, validation = [load(name, paper=steps is None) for name in sources], []
    if steps is None:
        sets = [data.only([name for name in data.classes if name in PAPER_ACTIVITIES]) for data in sets]
        train, validation = zip(*(standardised(data.split("time", (0.9, 0.1, 0))[:2]) for data in sets))
        epoch = -(-sum(map(len, train)) // 128)
        plan = Plan(PAPER_EPOCHS * epoch, round_steps=epoch, patience=PAPER_PATIENCE)
    else:
        train = [standardised((data.without_test_subjects(),))[0] for data in sets]
        full_length_ispl = encoder == "ispl" and method in ("supervised", "simclr")
        plan = Plan(steps, 32 if full_length_ispl else 128, 1e-3, decay=True, weight_decay=0.05)
    return har_zoo.pretrain(
        method, encoder, train, plan, validation=validation, checkpoints=job.work / "checkpoints", **options
    )


def pretraining(dataset: str, job: Job, **start) -> dict:
    from har_zoo.hub.export import publish

    model, name = pretrained(**start, job=job), f"{start['method']}_{start['encoder']}_lodo_{dataset}"
    command = f"python recipes/ssl_lodo.py --budget {job.budget} --dataset {dataset} --method {start['method']}"
    model.card = replace(model.card, command=command, description=f"Pre-trained without {dataset}.")
    # The hub's *_lodo_hhar models are shipped, and come from ssl_hub.py.
    publish(model, name + "_paper" * (dataset == "hhar"), final=job.budget != "smoke", hub=job.hub)
    return {key: model.card.training.get(key) for key in ("final_loss", "collapsed")}


def _score(encoder, parts: list[Windows], frozen: bool, epochs: int, seed: int, job: Job) -> float:
    from har_zoo.finetuning import score
    from har_zoo.training import Plan

    train, validation, test = parts
    batch = min(64, len(train))
    epoch = -(-len(train) // batch)
    paper = {"plan": Plan(epochs * epoch, batch, round_steps=epoch), "augment": False} if job.budget == "paper" else {}
    model = har_zoo.finetune(encoder, train, validation, frozen=frozen, epochs=epochs, seed=seed, **paper)
    return round(score(model, test).macro_f1, 2)


def fine_tuning(dataset: str, protocol: str, frozen: bool, epochs: int, seed: int, job: Job, **start) -> dict:
    parts = standardised(load(dataset, paper=True).split(protocol))
    return {"macro_f1": _score(pretrained(**start, job=job), parts, frozen, epochs, seed, job)}


def few_labels(
    dataset: str, protocol: str, frozen: bool, epochs: int, seed: int, counts: list, job: Job, **start
) -> list:
    (train, _, test), encoder = standardised(load(dataset, paper=True).split(protocol)), pretrained(**start, job=job)
    return [
        {"labels": k, "macro_f1": _score(encoder, [train.draw(k, seed), None, test], frozen, epochs, seed, job)}
        for k in counts
    ]


def projection(dataset: str, job: Job, **start) -> list:
    from sklearn.manifold import TSNE

    train, _, test = load(dataset, paper=True).split("time")
    sample = standardised((train, test.draw(60)))[1]
    embeddings = pretrained(**start, job=job).predict(sample.x, verbose=0)
    points = TSNE(perplexity=min(30, len(sample) // 3), random_state=0).fit_transform(embeddings)
    return [
        {"activity": sample.classes[y], "u": round(float(u), 1), "v": round(float(v), 1)}
        for y, (u, v) in zip(sample.y, points)
    ]


def efficiency(method: str, encoder: str, steps: int) -> dict:
    """Parameters, forward FLOPs a window, and milliseconds a step: of 128 in pre-training and 64 in fine-tuning."""
    import tensorflow as tf

    from har_zoo.pretraining.run import METHODS as OBJECTIVES
    from har_zoo.pretraining.run import encoder_for

    data = datasets.load("simulated")[:128]
    objective = OBJECTIVES[method](encoder_for(method, encoder), **({"classes": 10} if method == "supervised" else {}))

    def step_ms(model, batch: int, loss=None) -> float:
        model.compile("adam", loss)
        x, y = np.tile(data.x[:batch], (steps, 1, 1)), np.tile(data.y[:batch], steps)
        model.fit(x[:batch], y[:batch], batch, verbose=0)
        started = time.perf_counter()
        model.fit(x, y, batch, verbose=0)
        return round(1000 * (time.perf_counter() - started) / steps, 1)

    flops = product_flops(lambda: objective.measure((tf.constant(data.x), data.y), False)) // len(data)
    tuned = {
        f"{name}_ms": step_ms(
            har_zoo.classifier(objective.encoder, 6, name == "frozen"), 64, "sparse_categorical_crossentropy"
        )
        for name in ("frozen", "unfrozen")
    }
    return {"parameters": objective.count_params(), "flops": flops, "pretraining_ms": step_ms(objective, 128), **tuned}


def grid(job: Job) -> list[Cell]:
    budget, cells = BUDGETS[job.budget], []
    if missing := [name for name in budget.pool if not datasets.available(name)]:
        print(f"Missing datasets, left out of the sources too: {', '.join(missing)}.")
    for dataset, method, encoder in product(budget.targets, METHODS, ENCODERS):
        others = [name for name in budget.pool if name != dataset]
        sources = [name for name in others if datasets.available(name)] or others
        start = {"dataset": dataset, "method": method, "encoder": encoder, "sources": sources, "steps": budget.steps}
        shared = {"datasets": [dataset, *sources], "places": {"job": job}}
        full_ispl = encoder == "ispl" and method not in ("mae", "data2vec")
        slowness = 4 if full_ispl else 1
        if method != "untrained":
            cells.append(
                Cell(pretraining, start, ["2", "3", "4", "5"], seconds=0.09 * (budget.steps or 350_000), **shared)
            )
            cells.append(Cell(projection, start, ["figure5"], seconds=10, stage=1, **shared))
        for seed, (protocol, frozen) in product(
            range(budget.seeds), [("time", True), ("time", False), ("subject", True)]
        ):
            epochs = budget.epochs[not frozen]
            if full_ispl and not frozen:
                epochs = budget.full_ispl_epochs or epochs
            tuning = start | {"protocol": protocol, "frozen": frozen, "epochs": epochs, "seed": seed}
            seconds = 15 * slowness + epochs * (0.3 if frozen else 5 * slowness)
            tables = ["2", "4"] if frozen else ["3", "5"]
            stage = 1 if frozen or not seed else 2 + seed  # every table is filled before the costly repeats
            cells.append(Cell(fine_tuning, tuning, tables, seconds=seconds, stage=stage, **shared))
            plotted = dataset != "uci" or job.budget != "cpu"  # the paper plots MotionSense
            if protocol == "time" and plotted and seed < budget.few_label_seeds:
                few = tuning | {"epochs": budget.few_label_epochs, "counts": list(budget.labels[not frozen])}
                figure = "figure6" if frozen else "figure7"
                seconds = len(few["counts"]) * (3 if frozen else 16) * slowness**0.5
                cells.append(Cell(few_labels, few, [figure], seconds=seconds, stage=2, **shared))
    for method, encoder in product(METHODS[1:], ENCODERS):
        settings = {"method": method, "encoder": encoder, "steps": 1 if job.budget == "smoke" else 12}
        cells.append(Cell(efficiency, settings, ["6", "figure8"], seconds=45, stage=2))
    return cells


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
