"""TNNAR and USSAR: Tables 2 and 3 and Figures 4 and 5, with the baselines, no adaptation, and har_zoo.adapt."""

import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import har_zoo
from adaptation_papers.cells import (
    GENTLE,
    SAFETY_COLUMNS,
    Column,
    Network,
    hub_cell,
    labelled,
    mean_by_seed,
    neural,
    ours_cell,
    score_table,
    task_cell,
)
from adaptation_papers.selectors import plot_selection, selection_cells, selection_table
from adaptation_papers.tasks import POSITIONS, TNNAR_MULTIPLE, TNNAR_SINGLE, dataset_of, tnnar_task
from grid import Cell, Job, run_recipe
from grid.tables import markdown, mean_and_spread, plot_curves, write_sections
from har_zoo.datasets import Windows
from har_zoo.plots import picture

PRINTED = pd.read_csv(Path(__file__).parent / "printed/tnnar.csv")
# Steps, seeds, seeds of the literal network, and Figure 5's trade-offs. The cpu budget has MMD's own steps.
BUDGETS = {
    "smoke": (3, 1, 1, [0.5]),
    "cpu": (1500, 3, 1, [0, 0.5, 1]),
    "paper": (6000, 10, 10, [i / 10 for i in range(11)]),
}
SHALLOW = ("pca", "kpca", "tca", "gfk", "tkl", "stl")
LIKE_MMD = {"augmentations": GENTLE, "augmented": 1.0}
TNNAR, NO_MMD = Network("MMD", "tnnar"), Network("SourceOnly", "tnnar", options=LIKE_MMD)
SIGNED = Network("MMD", "tnnar", "signed", sizes={"mirrored": False})
SIGNED_NO_MMD = Network("SourceOnly", "tnnar", "signed", LIKE_MMD, {"mirrored": False})
LITERAL = Network(
    "MMD",
    "tnnar",
    "literal",
    {"weight": 0.5, "estimator": "linear", "ramp_steps": 0, "augmentations": []},
    {"literal": True},
)
COLUMNS = {name.upper(): Column(name, name.upper()) for name in SHALLOW}
COLUMNS |= {"No adaptation": NO_MMD.column(), "TNNAR": TNNAR.column("TNNAR")}
ABLATIONS = {
    "The paper's literal network and loss": LITERAL,
    "Ours, with signs kept and no MMD": SIGNED_NO_MMD,
    "With MMD alone": SIGNED,
    "With mirrored mountings handled alone": NO_MMD,
    "With both: TNNAR": TNNAR,
}


def candidates(target: str) -> list[str]:
    """The other positions of DSADS and OPPORTUNITY, as far as those datasets are present."""
    names = [
        name for name in ("dsads", "opportunity") if name == dataset_of(target) or har_zoo.datasets.available(name)
    ]
    return [domain for name in names for short in POSITIONS[name] if (domain := f"{name}:{short}") != target]


@cache
def selected(sources: tuple[str, ...], target: str, trade_off: float) -> list[str]:
    """The three sources that USSAR picks."""

    def position(domain: str) -> str:
        return f"{domain}:{POSITIONS[dataset_of(domain)][domain.split(':')[1]]}"

    task = tnnar_task(list(sources), target)
    named = {position(domain): part for domain, part in zip(sources, task.sources)}
    chosen = har_zoo.select_sources(named, task.target.x, 3, target_position=position(target), trade_off=trade_off)
    return [name.rsplit(":", 1)[0] for name in chosen]


def shallow(paper: str, method: str, sources: list, target: str, dataset: str, seed: int) -> dict:
    from har_zoo.adaptation.shallow import label_target

    task = tnnar_task(sources, target)
    source = Windows.concatenate(task.sources)
    return {
        "score": round(100 * np.mean(label_target(method, source.x, source.y, task.target.x, seed) == task.target.y), 2)
    }


def after_selection(
    stage_two: str, sources: list, target: str, trade_off: float, value: float | None = None, **settings
) -> dict:
    """The cell of Table 2, on the three sources that USSAR picks."""
    chosen = selected(tuple(sources), target, trade_off)
    return {"shallow": shallow, "neural": neural}[stage_two](sources=chosen, target=target, **settings) | {
        "chosen": " ".join(chosen)
    }


def grid(job: Job) -> list[Cell]:
    steps, seeds, literal_seeds, trade_offs = BUDGETS[job.budget]
    cells = [hub_cell("tnnar", "MMD", 2 * steps, job), *selection_cells()]

    def add(table: str, sources: list, target: str, function, seconds: float, **settings) -> None:
        if table in ("3", "figure5"):
            function, settings = after_selection, {"stage_two": function.__name__, "trade_off": 1.0, **settings}
        cells.append(task_cell(function, table, sources, target, seconds, paper="tnnar", **settings))

    def add_network(table: str, sources: list, target: str, network: Network, **settings) -> None:
        add(table, sources, target, neural, steps / 90, steps=steps, **network.settings(), **settings)

    single = [("2", [source], target) for source, target in sorted(TNNAR_SINGLE)]
    multiple = [("3", candidates(target), target) for target in TNNAR_MULTIPLE]
    for seed in range(seeds):
        for task in single + multiple:
            for network in (TNNAR, NO_MMD):
                add_network(*task, network, seed=seed)
            for method in SHALLOW:
                add(*task, shallow, 5, method=method, seed=seed)
        for table, sources, target in single:
            cells.append(ours_cell("tnnar", table, sources, target, seed, job))
            for network in (SIGNED, SIGNED_NO_MMD, LITERAL) if seed < literal_seeds else (SIGNED, SIGNED_NO_MMD):
                add_network("ablation", sources, target, network, seed=seed)
    torso = ("figure5", candidates("dsads:T"), "dsads:T")
    for value in trade_offs:
        add_network(*torso, Network("MMD", "tnnar", "lambda"), trade_off=value, value=value, seed=0)
        add_network(*torso, Network("MMD", "tnnar", "mu", {"weight": value}), value=value, seed=0)
    return cells


def ablation_table(tasks: list[tuple[str, pd.DataFrame, pd.Series]]) -> str:
    """A row for each variant of the network, and a column for each task."""
    groups = {title: [rows] for title, rows, _ in tasks} | {"Mean": [rows for _, rows, _ in tasks]}
    lines = []
    for name, network in ABLATIONS.items():
        scores = {title: mean_and_spread(mean_by_seed(group, network.column())) for title, group in groups.items()}
        lines.append({"Network": name, **scores})
    return markdown(lines)


def plot_sensitivity(rows: pd.DataFrame, path: Path) -> None:
    with picture(path, 5, 3.5) as figure:
        axes = figure.subplots()
        names = {"lambda": "λ (USSAR)", "mu": "μ (MMD)"}
        plot_curves(axes, rows.assign(method=rows.variant), "value", "score", names, log=False)
        axes.set(xlabel="trade-off", ylabel="accuracy on the torso")
        axes.legend()


def report(rows: pd.DataFrame, job: Job) -> None:
    rows = labelled(rows)
    single = [
        (
            f"{dataset_of(target)} {source} → {target}".replace(f"{dataset_of(target)}:", ""),
            rows[(rows.sources == json.dumps([source])) & (rows.target == target)],
            printed,
        )
        for (source, target), (_, printed) in zip(TNNAR_SINGLE, PRINTED[PRINTED.table == 2].iterrows(), strict=True)
    ]
    multiple = [
        (target.replace(":", " → "), rows[(rows.kind == "after_selection") & (rows.target == target)], printed)
        for target, (_, printed) in zip(TNNAR_MULTIPLE, PRINTED[PRINTED.table == 3].iterrows(), strict=True)
    ]
    caveat = ""
    if not rows.sources.astype(str).str.contains("opportunity").any():
        caveat = (
            "The sources are chosen from DSADS alone, so this is **not comparable** with the paper, "
            "which also has OPPORTUNITY's.\n\n"
        )
    sections = {
        "": f"Accuracy at the {job.budget} budget, ± the spread where there are several seeds, "
        "with the paper's figure in brackets.",
        "Table 2: one source": score_table(single, COLUMNS | {"adapt": Column("adapt")}),
        "Table 3: three sources chosen by USSAR": caveat + score_table(multiple, COLUMNS),
    }
    if ran := [task for task in single if len(task[1])]:
        sections["What each part contributes"] = ablation_table(ran)
        sections["adapt beside its baselines"] = score_table(ran, SAFETY_COLUMNS)
    if len(chosen := rows[rows.kind == "selection"]):
        plot_selection(chosen, job.output / "figure4.png")
        sections["The selectors"] = selection_table(chosen)
        sections["Figure 4: the selectors"] = (
            "The other datasets' positions stand in for OPPORTUNITY's, so this is not the paper's task.\n\n"
            "![Accuracy by selector](figure4.png)"
        )
    if len(swept := rows[rows.value.notna()]):
        plot_sensitivity(swept, job.output / "figure5.png")
        sections["Figure 5: sensitivity"] = "![Accuracy by trade-off](figure5.png)"
    write_sections(job.output / "tables.md", "TNNAR and USSAR", sections)


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
