"""The tables and figures of ssl_lodo.py, with the paper's figures in brackets."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from grid import Job
from grid.tables import NOT_RUN, beside, in_order, markdown, mean_and_spread, plot_curves, with_columns, write_sections
from har_zoo.plots import picture
from har_zoo.pretraining.catalogue import encoder_titles, method_titles
from ssl_paper.encoders import UNTRAINED, twin_of

PRINTED = pd.read_csv(Path(__file__).parents[1] / "printed/ssl_lodo.csv").fillna({"dataset": ""})
PRINTED = PRINTED.rename(columns=str.lower)
STAGES = {"pretraining": "pre-training, 128 windows", "unfrozen": "unfrozen, 64", "frozen": "frozen, 64"}
COLUMNS = ["dataset", "method", "encoder", "protocol", "frozen", "epochs", "macro_f1", "labels", "parameters", "flops"]


def methods() -> dict[str, str]:
    return method_titles() | UNTRAINED


def encoders() -> dict[str, str]:
    """In the paper's order, which has iSPL first."""
    return dict(reversed(encoder_titles().items()))


def exists(method: str, encoder: str) -> bool:
    return method not in UNTRAINED or twin_of(method, encoder) == method


def printed(table: int, encoder: str, method: str, dataset: str = "", metric: str = "macro_f1") -> float | None:
    rows = PRINTED[(PRINTED.table == table) & (PRINTED.encoder.str.lower() == encoder) & (PRINTED.metric == metric)]
    rows = rows[rows.dataset.str.lower().isin([dataset, ""])]
    return rows[method].iloc[0] if len(rows) and method in rows else None


def by_dataset(rows: pd.DataFrame, table: int) -> str:
    lines = []
    for encoder, dataset in product(encoders(), sorted(set(rows.dataset))):
        own = rows[(rows.encoder == encoder) & (rows.dataset == dataset)]
        cells = {
            name: beside(mean_and_spread(own.macro_f1[own.method == method]), printed(table, encoder, method, dataset))
            for method, name in methods().items()
            if exists(method, encoder)
        }
        lines.append({"Encoder": encoders()[encoder], "Target": dataset, **cells})
    return markdown(lines) if lines else NOT_RUN


def averaged(rows: pd.DataFrame, table: int) -> str:
    """Ours and the paper's are means over the same targets. Its Tables 4 and 5 give Tables 2 and 3 by target."""
    targets = sorted(set(rows.dataset))

    def cell(method: str, encoder: str) -> str:
        means = rows[(rows.method == method) & (rows.encoder == encoder)].groupby("dataset").macro_f1.mean()
        theirs = [printed(table + 2, encoder, method, target) for target in targets]
        ours = mean_and_spread(means) if len(means) == len(targets) else NOT_RUN
        return beside(ours, np.mean(theirs) if theirs and None not in theirs else None)

    return markdown(
        [
            {"Method": title, **{name: cell(m, e) for e, name in encoders().items() if exists(m, e)}}
            for m, title in methods().items()
        ]
    )


def hub(trained: pd.DataFrame, rows: pd.DataFrame) -> str:
    """Each encoder, frozen, on unseen subjects, with its untrained twin in brackets."""

    def scores(method: str, encoder: str, dataset: str) -> pd.Series:
        return rows.macro_f1[(rows.method == method) & (rows.encoder == encoder) & (rows.dataset == dataset)]

    lines = []
    for run in in_order(trained, encoder=encoder_titles(), method=methods()).itertuples():
        line = {"Model": f"`{run.method}_{run.encoder}_lodo_{run.left_out}`"}
        line["Core-minutes"] = f"{run.core_seconds / 60:.0f}"
        for dataset in [run.left_out] if pd.isna(run.steps) else sorted(set(rows.dataset)):
            ours, twin = (scores(m, run.encoder, dataset) for m in (run.method, twin_of(run.method, run.encoder)))
            line[dataset] = beside(mean_and_spread(ours), twin.mean() if len(twin) else None)
        lines.append(line)
    return markdown(lines) if lines else NOT_RUN


def efficiency(rows: pd.DataFrame) -> str:
    def millions(row, metric: str) -> str:
        theirs = printed(6, row.encoder, row.method, metric=metric)
        return beside(f"{getattr(row, metric) / 1e6:.1f}", None if theirs is None else theirs / 1e6)

    lines = [
        {
            "Encoder": encoders()[row.encoder],
            "Method": methods()[row.method],
            "Million parameters": millions(row, "parameters"),
            "Million FLOPs a window": millions(row, "flops"),
        }
        for row in rows.itertuples()
    ]
    return markdown(lines) if lines else NOT_RUN


def add_fullest_legend(figure) -> None:
    legends = [axes.get_legend_handles_labels() for axes in figure.axes]
    handles, labels = max(legends, key=lambda legend: len(legend[0]))
    figure.legend(handles, labels, loc="outside right")


def plot_few_labels(rows: pd.DataFrame, path: Path) -> None:
    targets = sorted(set(rows.dataset))
    with picture(path, 10, 3.5 * len(targets)) as figure:
        for axes, (dataset, encoder) in zip(
            figure.subplots(len(targets), len(encoders()), sharey=True, squeeze=False).flat,
            product(targets, encoders()),
        ):
            plot_curves(
                axes, rows[(rows.dataset == dataset) & (rows.encoder == encoder)], "labels", "macro_f1", methods()
            )
            axes.set(title=f"{encoders()[encoder]} on {dataset}", xlabel="labelled windows a class", ylabel="macro-F1")
        add_fullest_legend(figure)


def plot_projections(rows: pd.DataFrame, path: Path) -> None:
    colours = {name: f"C{index}" for index, name in enumerate(sorted(set(rows.activity)))}
    with picture(path, 13, 6) as figure:
        for axes, (encoder, method) in zip(
            figure.subplots(len(encoders()), len(method_titles()), squeeze=False).flat,
            product(encoders(), method_titles()),
        ):
            for name, points in rows[(rows.encoder == encoder) & (rows.method == method)].groupby("activity"):
                axes.scatter(points.u, points.v, 5, colours[name], label=name)
            axes.set(title=f"{methods()[method]}, {encoders()[encoder]}", xticks=[], yticks=[])
        add_fullest_legend(figure)


def plot_step_times(rows: pd.DataFrame, path: Path) -> None:
    names = [f"{methods()[row.method]}, {encoders()[row.encoder]}" for row in rows.itertuples()]
    with picture(path, 9, 4.5) as figure:
        axes = figure.subplots()
        for shift, (stage, label) in zip((-0.28, 0, 0.28), STAGES.items()):
            axes.bar_label(
                axes.barh(np.arange(len(rows)) + shift, rows[f"{stage}_ms"], 0.28, label=label), fmt="%.0f", size=7
            )
        # The paper's text gives four of its times.
        theirs = [printed(8, row.encoder, row.method, metric="pretraining_ms") or np.nan for row in rows.itertuples()]
        axes.plot(theirs, np.arange(len(rows)) - 0.28, "kD", markersize=4, label="the paper's pre-training, on a V100")
        axes.set(yticks=range(len(rows)), yticklabels=names, xlabel="milliseconds a step")
        axes.invert_yaxis()
        axes.legend()


def report(rows: pd.DataFrame, job: Job) -> None:
    rows = with_columns(rows, COLUMNS)
    tuned, few, timed = (rows[rows.kind == kind] for kind in ("fine_tuning", "few_labels", "efficiency"))
    timed = in_order(timed, encoder=encoders(), method=methods())
    frozen, unfrozen, by_subject = (
        tuned[(tuned.protocol == protocol) & (tuned.frozen == flag)]
        for protocol, flag in (("time", True), ("time", False), ("subject", True))
    )
    figures = {}
    for dataset, points in rows[rows.kind == "projection"].groupby("dataset"):
        plot_projections(points, job.output / f"figure5_{dataset}.png")
        figures[f"figure5_{dataset}"] = f"Figure 5, t-SNE of the frozen embeddings of {dataset}"
    for name, flag in (("figure6", True), ("figure7", False)):
        if len(curves := few[few.frozen == flag]):
            plot_few_labels(curves, job.output / f"{name}.png")
            figures[name] = f"Figure {name[-1]}, few labels, {'frozen' if flag else 'unfrozen'}"
    if len(timed):
        plot_step_times(timed, job.output / "figure8.png")
        figures["figure8"] = "Figure 8, step times"
    write_sections(
        job.output / "tables.md",
        "Leave-one-dataset-out",
        {
            "": f"Macro-F1 at the {job.budget} budget, with the paper's figure in brackets. "
            "The spread is over seeds, and a figure without one is from one seed. In Tables 2 and 3 it is over the "
            "targets, and the paper's mean is over the same targets. In the hub's table the brackets hold the "
            "untrained twin.",
            "Table 2: frozen": averaged(frozen, 2),
            "Table 3: unfrozen": averaged(unfrozen, 3),
            "Table 4: frozen, by target": by_dataset(frozen, 4),
            "Table 5: unfrozen, by target": by_dataset(unfrozen, 5),
            "The hub: frozen, on unseen subjects": hub(rows[rows.kind == "pretraining"], by_subject),
            "Table 6: size and cost": efficiency(timed),
            "Figures": "\n\n".join(f"{title}:\n\n![{title}]({name}.png)" for name, title in figures.items()) or NOT_RUN,
        },
    )
