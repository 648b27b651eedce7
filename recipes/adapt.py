"""har_zoo.adapt beside its baselines: on the tasks that fixed its settings, and on datasets that played no part."""

import sys
from itertools import product

import pandas as pd

from adaptation_papers.shifts import CONDITIONS, DEVELOPMENT, SCORING, SMOKE, task_for
from adaptation_papers.zoo_start import DEVELOPMENT_SETS, adapt_scores, encoder_from, encoder_settings
from grid import Cell, Job, run_recipe
from grid.tables import markdown, write_sections

TABLES = {"development": DEVELOPMENT, "scoring": SCORING}
SHIFTS = {str(shift): shift for shift in (*DEVELOPMENT, *SCORING, *SMOKE)}
SEEDS = {"development": 1, "scoring": 3}
COLUMNS = {"classifier": "ActivityClassifier", "unadapted": "Source model", "score": "adapt"}
ALTERNATIVES = {
    "temperature 2": {"temperature": 2},
    "temperature 9": {"temperature": 9},
    "pose share 0": {"pose_share": 0},
    "pose share 0.6": {"pose_share": 0.6},
    "no use of order": {"bout_reach": 0},
    "no softening": {"softening": 1},
    "no prior for a common class": {"common_prior": 0},
    "shifts not discounted": {"shift_weight": 0},
    "shift weight 2": {"shift_weight": 2},
    "source share 0": {"source_share": 0},
    "source share 0.5": {"source_share": 0.5},
    "target weight 0.6": {"target_weight": 0.6},
    "1 round": {"rounds": 1},
    "always refit": {"far": 0, "lopsided": 99},
    "never refit": {"far": 99},
    "the mounting alone": {"fewest_to_adapt": 10**9},
}


def shifted(table: str, task: str, seed: int, anywear: dict, job: Job) -> list:
    encoder, rows = encoder_from(anywear, job), []
    for condition in CONDITIONS:
        case = task_for(SHIFTS[task], condition, seed)
        target = case.target if condition == "a recording" else case.target.x
        scores = adapt_scores(case, target, encoder, seed, "macro_f1", ALTERNATIVES if table == "development" else None)
        rows.append({"condition": condition, **scores})
    return rows


def grid(job: Job) -> list[Cell]:
    cells = []
    for table, shifts in ({"development": SMOKE} if job.budget == "smoke" else TABLES).items():
        anywear = encoder_settings(DEVELOPMENT_SETS if table == "development" else (), job)
        for shift, seed in product(shifts, range(SEEDS[table])):
            settings = {"table": table, "task": str(shift), "seed": seed, "anywear": anywear}
            needs = [*anywear.get("sources", ()), *(domain.split(":")[0] for domain in (shift.source, shift.target))]
            cells.append(Cell(shifted, settings, [table], needs, seconds=20, places={"job": job}))
    return cells


def _means(rows: pd.DataFrame) -> dict:
    return {title: f"{rows[column].mean():.1f}" for column, title in COLUMNS.items()}


def _summary(rows: pd.DataFrame) -> str:
    lines = []
    for condition, own in [*rows.groupby("condition", sort=False), ("**all**", rows)]:
        tasks = own.groupby(["task", "condition"])[list(COLUMNS)].mean()
        lead = tasks.score - tasks[["classifier", "unadapted"]].max(axis=1)
        lines.append(
            {
                "Target": condition,
                **_means(own),
                "Adapted": f"{own.adapted.mean():.0%}",
                "Worst lead": f"{lead.min():+.1f}",
            }
        )
    return markdown(lines)


def _alternative(rows: pd.DataFrame, name: str) -> dict:
    means = {condition: f"{own[name].mean():.1f}" for condition, own in rows.groupby("condition", sort=False)}
    behind = rows[name] < rows[["classifier", "unadapted"]].max(axis=1) - 1
    return {
        "Settings": "adapt's" if name == "score" else name,
        **means,
        "Over 1 behind a baseline": f"{behind.mean():.0%}",
    }


def report(rows: pd.DataFrame, job: Job) -> None:
    sections = {"": "Macro-F1 on the target's test subjects. The worst lead is over the better baseline, task by task."}
    for table, own in rows.groupby("table"):
        sections[f"{table.capitalize()}: by kind of target"] = _summary(own)
        lines = []
        for task, of_task in own.groupby("task", sort=False):
            even, skewed = (of_task[of_task.condition == condition] for condition in CONDITIONS[:2])
            spread = f" ± {even.score.std():.1f}" if len(even) > 1 else ""
            line = {"Task": task, **_means(even), "adapt, 70% one class": f"{skewed.score.mean():.1f}"}
            lines.append(line | {"adapt": line["adapt"] + spread})
        sections[f"{table.capitalize()}: by task"] = markdown(lines)
    if len(tried := rows[rows.table == "development"]):
        sections["Development: other settings"] = markdown(
            [_alternative(tried, name) for name in ("score", *ALTERNATIVES)]
        )
    write_sections(job.output / "tables.md", "adapt", sections)


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
