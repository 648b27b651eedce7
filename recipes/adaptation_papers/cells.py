"""The cells that tnnar.py and vacda.py share."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np
import pandas as pd

import har_zoo
from adaptation_papers.tasks import dataset_of, tnnar_task, vacda_task
from adaptation_papers.zoo_start import PAPERS_SETS, adapt_scores, encoder_from, encoder_settings
from grid import Cell, Job
from grid.tables import NOT_RUN, beside, markdown, mean_and_spread, with_columns
from har_zoo.datasets import Windows

TASKS = {"tnnar": tnnar_task, "vacda": vacda_task}
PAPERS = {"tnnar": "TNNAR", "vacda": "VaCDA"}
GENTLE = ["small_rotation", "amplitude"]  # MMD's own augmentations


def accuracy(model, test: Windows) -> float:
    from har_zoo.finetuning import score

    return round(score(model, test).accuracy, 2)


def new_encoder(network: str, window_shape: tuple[int, ...], **arguments):
    """One of `har_zoo.models`, or CrossHAR's "transformer", which has one block, as in its authors' code."""
    if network != "transformer":
        return getattr(har_zoo.models, network)(*window_shape, **arguments)
    encoder = har_zoo.models.hart(*window_shape, width=48, depth=1, frame=10, heads=2, dropout=0.0)
    encoder.xla = False  # compiling three stages would take longer than training them
    return encoder


def train_method(
    method: str, network: str, sources: list[Windows], target, steps: int, seed: int, options: dict, sizes: dict
):
    """`method`, a class of har_zoo.adaptation, on a new `network`, with defaults but for `options` and `sizes`."""
    from har_zoo.training import seeded

    with seeded(seed):
        encoder = new_encoder(network, sources[0].x.shape[1:], **sizes)
        adaptation = getattr(har_zoo.adaptation, method)(encoder, sources[0].classes, **options)
    return adaptation.run(sources, target, replace(adaptation.plan(seed), steps=steps))


def neural(
    paper: str,
    method: str,
    network: str,
    sources: list,
    target: str,
    dataset: str,
    steps: int,
    seed: int,
    options: dict,
    sizes: dict,
    variant: str,
) -> dict:
    task = TASKS[paper](sources, target)
    model = train_method(method, network, task.sources, task.target.x, steps, seed, options, sizes)
    return {"score": accuracy(model, task.test)}


@dataclass(frozen=True)
class Network:
    """A column of a table: a method on an encoder, with whatever differs from their defaults."""

    method: str
    network: str
    variant: str = ""
    options: dict = field(default_factory=dict)  # of the method
    sizes: dict = field(default_factory=dict)  # of the encoder

    def settings(self) -> dict:
        return asdict(self)

    def column(self, printed: str | None = None) -> "Column":
        return Column(f"{self.method} {self.variant}".strip(), printed)


def ours(paper: str, method: str, sources: list, target: str, dataset: str, anywear: dict, seed: int, job: Job) -> dict:
    """`har_zoo.adapt` and its baselines, on the task as it is and with a target that is 70% one class."""
    task, encoder, row = TASKS[paper](sources, target), encoder_from(anywear, job), {}
    for prefix, case in (("", task), ("skewed_", task.skewed(seed))):
        scores = adapt_scores(case, case.target.x, encoder, seed, "accuracy")
        row |= {prefix + name: value for name, value in scores.items()}
    return row


def ours_cell(paper: str, table: str, sources: list, target: str, seed: int, job: Job) -> Cell:
    anywear = encoder_settings(PAPERS_SETS, job)
    cell = task_cell(ours, table, sources, target, 10, paper=paper, method="adapt", anywear=anywear, seed=seed)
    return replace(cell, datasets=[*cell.datasets, *anywear.get("sources", ())], places={"job": job})


def hub_model(name: str, method: str, network: str, dataset: str, steps: int, job: Job) -> dict:
    """One model for the hub, in the input contract: DSADS's torso, from the training to the validation subjects."""
    from har_zoo.hub.export import publish

    train, validation, test = har_zoo.datasets.load(dataset).split()
    people = [train[train.subject == subject] for subject in np.unique(train.subject)]
    # One position's mounting is the same for everyone, so its angles and signs are evidence and not noise.
    sizes = {"mirrored": False} if network == "tnnar" else {}
    model = train_method(method, network, people, validation, steps, 0, {"augmentations": GENTLE}, sizes)
    model.set_weights([weight.astype("float16") for weight in model.get_weights()])  # score what ships
    score = accuracy(model, test)
    model.card = replace(
        model.card,
        description=f"{PAPERS[network]}, adapted across people: DSADS's 19 activities from the torso.",
        scores={
            "accuracy on dsads's test subjects": round(score, 1),
            "note": model.card.exposure(dataset),
        },
        command=f"python recipes/{network}.py --table hub --budget {job.budget}",
    )
    publish(model, name, final=job.budget == "cpu", hub=job.hub)
    return {"score": score}


def hub_cell(network: str, method: str, steps: int, job: Job) -> Cell:
    dataset = "simulated" if job.budget == "smoke" else "dsads"
    settings = {
        "name": f"{network}_dsads_torso",
        "method": method,
        "network": network,
        "dataset": dataset,
        "steps": steps,
    }
    return Cell(hub_model, settings, ["hub"], [dataset], seconds=90, places={"job": job})


def task_cell(function, table: str, sources: list, target: str, seconds: float, **settings) -> Cell:
    needs = sorted({dataset_of(domain) for domain in (*sources, target)})
    return Cell(
        function,
        {"sources": sources, "target": target, "dataset": dataset_of(target), **settings},
        [table],
        needs,
        seconds,
    )


@dataclass(frozen=True)
class Column:
    """Where a table's column finds its figures."""

    label: str  # the method, and its variant if it has one
    printed: str | None = None  # the paper's column
    result: str = "score"


def labelled(rows: pd.DataFrame) -> pd.DataFrame:
    """With the `label` that columns go by, and every column that a report reads."""
    rows = with_columns(rows, ["method", "sources", "target", "variant", "seed", "value", "k", "score"])
    rows = rows.assign(variant=rows.variant.astype(object).fillna(""))
    return rows.assign(label=(rows.method + " " + rows.variant).str.strip())


def mean_by_seed(tasks: list[pd.DataFrame], column: Column) -> pd.Series:
    """The mean over tasks, for the seeds that every one of them has."""
    scores = [with_columns(rows, [column.result]) for rows in tasks]
    scores = [rows[rows.label == column.label].set_index("seed")[column.result] for rows in scores]
    return pd.concat(scores, axis=1).mean(axis=1, skipna=False)


def score_line(title: str, group: list[tuple[pd.DataFrame, pd.Series]], columns: dict[str, Column]) -> dict:
    """The mean of a `group` of tasks, each given as its result rows and the paper's row."""
    cells = {}
    for heading, column in columns.items():
        by_seed = mean_by_seed([rows for rows, _ in group], column)
        printed = np.mean([row[column.printed] for _, row in group]) if column.printed else np.nan
        cells[heading] = beside(mean_and_spread(by_seed), None if np.isnan(printed) else printed)
    return {"Task": title, **cells}


def score_table(tasks: list[tuple[str, pd.DataFrame, pd.Series]], columns: dict[str, Column]) -> str:
    """A row for each task that ran, given as its title, its result rows and the paper's row, and then their mean."""
    ran = [task for task in tasks if len(task[1])]
    lines = []
    for dataset in dict.fromkeys(title.split()[0] for title, _, _ in ran):
        own = [task for task in ran if task[0].split()[0] == dataset]
        lines += [score_line(title, [(rows, printed)], columns) for title, rows, printed in own]
        if len(own) > 1:
            lines.append(score_line(f"**{dataset} mean**", [task[1:] for task in own], columns))
    absent = "; ".join(title for title, rows, _ in tasks if not len(rows))
    return "\n\n".join(
        filter(None, [lines and markdown(lines), absent and f"{NOT_RUN.capitalize()}, for want of the data: {absent}."])
    )


SAFETY_COLUMNS = {
    "ActivityClassifier": Column("adapt", result="classifier"),
    "Source model": Column("adapt", result="unadapted"),
    "adapt": Column("adapt"),
    "70% one class: source model": Column("adapt", result="skewed_unadapted"),
    "70% one class: adapt": Column("adapt", result="skewed_score"),
}
