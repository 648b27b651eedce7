"""The comparison of self-supervised methods: its encoders, which go to the hub, Tables 2 to 6 and Figures 5 to 8."""

import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import cycle, product

from grid import Cell, Job, run_recipe
from har_zoo import datasets
from har_zoo.pretraining import ENCODERS, METHODS
from ssl_paper.cells import efficiency, few_labels, fine_tuning, pretraining, projection
from ssl_paper.corpus import PAPER_DATASETS, SOURCES
from ssl_paper.encoders import UNTRAINED, Start, is_full_length_ispl, scored_on, twin_of
from ssl_paper.report import report

LABELS = (1, 2, 5, 10, 20, 50, 100)
FLAGSHIP = "mae", "hart"
# Steps and batch size at the cpu budget.
USUAL_PLAN = 4000, 128
CPU_PLANS = {
    FLAGSHIP: (160_000, 128),
    ("mae", "ispl"): (65_000, 128),
    ("data2vec", "hart"): (45_000, 64),
    ("data2vec", "ispl"): (47_000, 128),
    ("supervised", "hart"): (45_000, 64),
    ("supervised", "ispl"): (22_500, 32),
    ("simclr", "hart"): (30_000, 64),
    ("simclr", "ispl"): (13_900, 32),
}


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The defaults are the paper's protocol. Pairs are for a frozen encoder and an unfrozen one."""

    targets: tuple[str, ...] = PAPER_DATASETS
    further_targets: tuple[str, ...] = ()  # scored only frozen, on unseen subjects
    seeds: tuple[int, int] = 5, 5
    epochs: tuple[int, int] = 100, 100
    few_label_targets: tuple[str, ...] = PAPER_DATASETS
    few_label_seeds: tuple[int, int] = 5, 5
    few_label_epochs: int = 50
    labels: tuple[tuple[int, ...], tuple[int, ...]] = LABELS, LABELS  # a class
    timed_steps: int = 12


BUDGETS = {
    "smoke": Budget(
        targets=("simulated",),
        seeds=(1, 1),
        epochs=(1, 1),
        few_label_targets=("simulated",),
        few_label_seeds=(1, 1),
        few_label_epochs=1,
        labels=((1, 2), (2,)),
        timed_steps=1,
    ),
    "cpu": Budget(
        targets=("uci", "motionsense"),
        further_targets=("pdiot", "ulift", "weda_fall"),
        seeds=(3, 1),
        epochs=(30, 5),
        few_label_targets=("motionsense",),  # the one of our two that the paper plots
        few_label_seeds=(2, 1),
        labels=(LABELS, (2, 20)),
    ),
    "paper": Budget(),
}


def budget_for(method: str, encoder: str, name: str) -> Budget:
    """Two cores cannot give every encoder the same time unfrozen."""
    budget = BUDGETS[name]
    if name != "cpu":
        return budget
    if (method, encoder) == FLAGSHIP:
        return replace(budget, seeds=(3, 3), epochs=(30, 20))
    return replace(budget, epochs=(30, 1)) if is_full_length_ispl(method, encoder) else budget


def start_for(method: str, encoder: str, target: str, budget: str) -> Start:
    if method in UNTRAINED:
        return Start(method, encoder)
    if budget == "smoke":
        return Start(method, encoder, ("simulated",), 2, 16)
    if budget == "cpu":
        return Start(method, encoder, SOURCES, *CPU_PLANS.get((method, encoder), USUAL_PLAN))
    others = [name for name in PAPER_DATASETS if name != target]
    return Start(method, encoder, tuple(filter(datasets.available, others)) or tuple(others), left_out=target)


def pairs(budget: str) -> list[tuple[str, str]]:
    """Every method with every encoder, and their untrained twins. A smoke run meets each method once."""
    if budget == "smoke":
        return list(zip(METHODS, cycle(ENCODERS)))
    trained = list(product(METHODS, ENCODERS))
    return [*dict.fromkeys((twin_of(*pair), pair[1]) for pair in trained), *trained]


def target_cells(start: Start, target: str, budget: Budget, job: Job) -> Iterator[Cell]:
    """All that is measured with one encoder on one dataset. Every table is filled before the repeats."""
    slowness = 4 if is_full_length_ispl(start.method, start.encoder) else 1

    def cell(function, tables: list[str], seconds: float, stage: int, **settings) -> Cell:
        settings = asdict(start) | {"dataset": target} | settings
        needs = [target, *start.sources] if job.budget == "paper" else [target]
        return Cell(function, settings, tables, needs, seconds, stage, {"job": job})

    def tuned(protocol: str, frozen: bool, seed: int) -> Cell:
        epochs = budget.epochs[not frozen]
        tables = ["hub"] if protocol == "subject" else ["2", "4"] if frozen else ["3", "5"]
        seconds = 3 + 0.2 * epochs if frozen else 25 + 6 * slowness * epochs
        stage = (1 if frozen else 2) + 2 * bool(seed)
        return cell(fine_tuning, tables, seconds, stage, protocol=protocol, frozen=frozen, epochs=epochs, seed=seed)

    yield from (tuned("subject", True, seed) for seed in range(budget.seeds[0]))
    if target in budget.further_targets:
        return
    for frozen in (True, False):
        yield from (tuned("time", frozen, seed) for seed in range(budget.seeds[not frozen]))
        counts = list(budget.labels[not frozen])
        for seed in range(budget.few_label_seeds[not frozen] * (target in budget.few_label_targets)):
            seconds, stage = len(counts) * (2 if frozen else 15), (1 if frozen else 2) + 2 * bool(seed)
            settings = {"frozen": frozen, "epochs": budget.few_label_epochs, "seed": seed, "counts": counts}
            yield cell(few_labels, ["figure6" if frozen else "figure7"], seconds, stage, **settings)
    if start.method in METHODS:
        yield cell(projection, ["figure5"], 5, 1)


def grid(job: Job) -> list[Cell]:
    cells = []
    if job.budget == "paper" and (missing := [name for name in PAPER_DATASETS if not datasets.available(name)]):
        print(f"Missing datasets, left out of the sources too: {', '.join(missing)}.")
    for method, encoder in pairs(job.budget):
        budget, own = budget_for(method, encoder, job.budget), []
        for target in (*budget.targets, *budget.further_targets):
            start = start_for(method, encoder, target, job.budget)
            if method in METHODS:
                settings, needs = asdict(start) | {"dataset": scored_on(start)}, [scored_on(start), *start.sources]
                seconds = 30 + 0.06 * (start.steps or 350_000)
                own.append(Cell(pretraining, settings, ["hub"], needs, seconds, places={"job": job}))
            own += target_cells(start, target, budget, job)
        if method in METHODS:
            settings = {"method": method, "encoder": encoder, "steps": budget.timed_steps}
            own.append(Cell(efficiency, settings, ["6", "figure8"], seconds=30, stage=2))
        # Compiling is most of a smoke run, so only its last encoder is unfrozen and timed.
        is_brief = job.budget == "smoke" and (method, encoder) != pairs(job.budget)[-1]
        cells += [cell for cell in own if not (is_brief and cell.stage > 1)]
    return list({cell.key: cell for cell in cells}.values())


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid, report))
