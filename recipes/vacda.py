"""VaCDA's Tables I to III and Figure 4, with its baselines, no adaptation, and har_zoo.adapt."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from adaptation_papers.cells import (
    SAFETY_COLUMNS,
    Column,
    Network,
    hub_cell,
    labelled,
    mean_by_seed,
    neural,
    ours_cell,
    score_line,
    score_table,
    task_cell,
)
from adaptation_papers.tasks import VACDA_TABLES, dataset_of
from grid import Cell, Job, run_recipe
from grid.tables import markdown, write_sections
from har_zoo.plots import picture

PRINTED = pd.read_csv(Path(__file__).parent / "printed/vacda.csv")
BUDGETS = {"smoke": (3, 1), "cpu": (600, 3), "paper": (6000, 3)}  # steps and seeds; cpu has the methods' own steps
TITLES = {"I": "cross-position", "II": "cross-person", "III": "cross-device"}
NETWORKS = {
    "No adaptation": Network("SourceOnly", "vacda"),
    "STranGAN": Network("STranGAN", "vacda"),
    "CoDATS": Network("CoDATS", "vacda"),
    "CALDA": Network("CALDA", "vacda"),
    "D.CORAL": Network("DeepCORAL", "vacda"),
    "DAN": Network("DAN", "vacda"),
    "CrossHAR": Network("CrossHAR", "transformer"),
    "VaCDA without MMD": Network("VaCDA", "vacda", "no MMD", {"weight": 0}),
    "VaCDA": Network("VaCDA", "vacda"),
}
ABLATION = Network("VaCDA", "vacda", "no contrast", {"contrastive": False})
COLUMNS = {name: network.column(name if name in PRINTED else None) for name, network in NETWORKS.items()}
COLUMNS["adapt"] = Column("adapt")


def grid(job: Job) -> list[Cell]:
    steps, seeds = BUDGETS[job.budget]
    cells = [hub_cell("vacda", "VaCDA", 4 * steps, job)]
    for seed in range(seeds):
        common = {"paper": "vacda", "seed": seed}
        for table, tasks in VACDA_TABLES.items():
            for task in tasks:
                cells.append(ours_cell("vacda", table, *task, seed, job))
                networks = [(table, network) for network in NETWORKS.values()]
                if table != "III" and (seed == 0 or job.budget == "paper"):
                    networks.append(("figure4", ABLATION))
                for shown_in, network in networks:
                    settings = network.settings() | common
                    cells.append(task_cell(neural, shown_in, *task, steps / 70, steps=steps, **settings))
    return cells


def plot_ablation(groups: dict[str, list[pd.DataFrame]], path: Path) -> None:
    """Each group's mean over its tasks, on the seeds that both bars have."""
    bars = {"without contrastive losses": ABLATION.column(), "VaCDA": COLUMNS["VaCDA"]}
    means = pd.DataFrame(
        {
            name: pd.DataFrame({label: mean_by_seed(tasks, column) for label, column in bars.items()}).dropna().mean()
            for name, tasks in groups.items()
        }
    )
    with picture(path, 2.5 + 1.9 * len(groups), 3.8) as figure:
        axes = figure.subplots()
        for shift, label in zip((-0.2, 0.2), bars):
            axes.bar_label(axes.bar(np.arange(len(groups)) + shift, means.loc[label], 0.4, label=label), fmt="%.1f")
        axes.set(xticks=range(len(groups)), xticklabels=list(groups), ylabel="micro-F1", ylim=(0, 100))
        figure.legend(loc="outside upper center", ncols=2)


def report(rows: pd.DataFrame, job: Job) -> None:
    rows = labelled(rows)
    sections = {
        "": f"Micro-F1 at the {job.budget} budget, ± the spread where there are several seeds, "
        "with the paper's figure in brackets. WISDM's cross-person tasks use other subjects than the paper's."
    }
    ablations, groups = {}, {}
    for table, tasks in VACDA_TABLES.items():
        found = []
        for (sources, target), (_, printed) in zip(tasks, PRINTED[PRINTED.table == table].iterrows(), strict=True):
            own = rows[(rows.sources == json.dumps(sources)) & (rows.target == target)]
            found.append((target.replace(":", " → "), own, printed))
            if len(own):
                groups.setdefault(f"{dataset_of(target)} {TITLES[table]}", []).append((own, printed))
            if (own.variant == ABLATION.variant).any():
                ablations.setdefault(f"{dataset_of(target)}\n{TITLES[table]}", []).append(own)
        sections[f"Table {table}: {TITLES[table]}"] = score_table(found, COLUMNS)
    if groups:
        sections["Every table's mean"] = markdown(
            [score_line(title, group, COLUMNS) for title, group in groups.items()]
        )
        sections["adapt beside its baselines"] = markdown(
            [score_line(title, group, SAFETY_COLUMNS) for title, group in groups.items()]
        )
    if ablations:
        plot_ablation(ablations, job.output / "figure4.png")
        sections["Figure 4: the ablation"] = "![VaCDA with and without its contrastive losses](figure4.png)"
    write_sections(job.output / "tables.md", "VaCDA", sections)


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
