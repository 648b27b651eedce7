"""Trains the hub's eight {method}_{encoder}_lodo_hhar encoders on the four real datasets, none of which is HHAR."""

import sys
from dataclasses import replace
from itertools import product

import pandas as pd

import har_zoo
from grid import Cell, Job, run_recipe
from grid.tables import NOT_RUN, markdown, write_sections
from har_zoo.finetuning import score
from har_zoo.hub.export import publish
from har_zoo.pretraining.catalogue import ENCODERS, METHODS, method_titles
from har_zoo.training import Plan
from ssl_paper.cells import untrained
from ssl_paper.corpus import SOURCES, training_windows

# Steps and batch size. A full-length iSPL costs five times a HART for each window.
USUAL_PLAN = 4000, 128
CPU_PLANS = {
    ("mae", "hart"): (160_000, 128),
    ("mae", "ispl"): (4500, 128),
    ("data2vec", "hart"): (4000, 64),
    ("data2vec", "ispl"): (3000, 128),
    ("supervised", "hart"): (5000, 128),
    ("supervised", "ispl"): (4000, 32),
    ("simclr", "hart"): (2500, 128),
    ("simclr", "ispl"): (1200, 32),
}
# Where the paper's settings make a poor encoder in a short run. No test subject had a part in the choice.
OPTIONS: dict[tuple[str, str], dict] = {
    # A decoder a third of the paper's depth gives the encoder 2.5 times the steps in the same time.
    ("mae", "hart"): {"decoder_depth": 2, "decoder_width": 192, "augmentations": ["small_rotation"]},
    # Layer-normed targets of the top blocks come to describe little but the device's angle.
    ("data2vec", "hart"): {"target_norm": "instance"},
    ("data2vec", "ispl"): {"target_norm": "instance", "top": 5, "mask_ratio": 0.5},
    # An encoder that ignores every rotation cannot tell postures apart.
    ("simclr", "ispl"): {"augmentations": ["small_rotation", "pace", "amplitude", "noise"]},
}


def hub_encoder(method: str, encoder: str, sources: list, steps: int, batch_size: int, options: dict, job: Job) -> dict:
    plan = Plan(steps, batch_size, learning_rate=1e-3, decay=True, weight_decay=0.05)
    model = har_zoo.pretrain(
        method, encoder, training_windows(sources), plan, checkpoints=job.work / "checkpoints", **options
    )
    model.set_weights([weight.astype("float16") for weight in model.get_weights()])  # score what ships
    train, validation, test = har_zoo.datasets.load(sources[0]).split()
    trained, twin = (
        round(score(har_zoo.finetune(each, train, validation), test).macro_f1, 1)
        for each in (model, untrained(method, encoder))
    )
    model.card = replace(
        model.card,
        description=f"{ENCODERS[encoder].title} with {method_titles()[method]} pre-training on {', '.join(sources)}.",
        scores={
            f"frozen macro-F1 on {sources[0]}'s test subjects": trained,
            "the same for an untrained twin": twin,
            "note": model.card.exposure(sources[0]),
        },
        command=f"python recipes/ssl_hub.py --method {method} --encoder {encoder} --budget {job.budget}",
    )
    publish(model, f"{method}_{encoder}_lodo_hhar", final=job.budget == "cpu", hub=job.hub)
    return {"frozen": trained, "untrained": twin, "minutes": round(model.card.training["seconds"] / 60, 1)}


def unfrozen(model: str, method: str, encoder: str, pretraining: str) -> dict:
    """What `har-zoo finetune MODEL --dataset uci --unfrozen` does."""

    train, validation, test = har_zoo.datasets.load("uci").split()
    tuned = har_zoo.finetune(har_zoo.load_pretrained(model), train, validation, frozen=False)
    return {"macro_f1": round(score(tuned, test).macro_f1, 1)}


def grid(job: Job) -> list[Cell]:
    cells = []
    for method, encoder in product(METHODS, ENCODERS):
        steps, batch_size = CPU_PLANS.get((method, encoder), USUAL_PLAN)
        sources, options = list(SOURCES), OPTIONS.get((method, encoder), {})
        if job.budget == "smoke":
            sources, steps, batch_size = ["simulated"], 3, 16
        elif job.budget == "paper":
            steps, batch_size, options = 350_000, 128, {}
        settings = {
            "method": method,
            "encoder": encoder,
            "sources": sources,
            "steps": steps,
            "batch_size": batch_size,
            "options": options,
        }
        cells.append(Cell(hub_encoder, settings, datasets=sources, seconds=60 + 0.07 * steps, places={"job": job}))
        if job.budget == "cpu" and (method, encoder) == ("mae", "hart"):
            shipped = {"model": f"{method}_{encoder}_lodo_hhar", "method": method, "encoder": encoder}
            cells.append(
                Cell(unfrozen, shipped | {"pretraining": cells[-1].key}, datasets=sources, seconds=100, stage=1)
            )
    return cells


def report(rows: pd.DataFrame, job: Job) -> None:
    tuned = {row.model: row.macro_f1 for row in rows[rows.kind == "unfrozen"].itertuples()}
    table = []
    for row in rows[rows.kind == "hub_encoder"].sort_values(["encoder", "method"]).itertuples():
        name = f"{row.method}_{row.encoder}_lodo_hhar"
        training = f"{row.steps:,.0f} steps of {row.batch_size:.0f}, {row.minutes:.0f} min"
        scores = {"Untrained twin": row.untrained, "Frozen": row.frozen, "Unfrozen": tuned.get(name, NOT_RUN)}
        table.append({"Model": f"`{name}`", "Pre-training": training, **scores})
    write_sections(job.output / "tables.md", "The hub's HART and iSPL encoders", {"Fine-tuned on UCI": markdown(table)})


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
