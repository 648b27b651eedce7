"""The recipes, on generated files in the publishers' layouts."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import publishers
import pytest

import adapt
import anywear
import few_labels
import har_zoo
import ssl_lodo
import tnnar
import vacda
from adaptation_papers import selectors, shifts
from adaptation_papers import tasks as adaptation_tasks
from grid import Job, run_recipe
from har_zoo import pretraining
from har_zoo.pretraining.catalogue import PaperEncoder
from ssl_paper import cells as ssl_lodo_cells
from ssl_paper import encoders as ssl_encoders
from ssl_paper.report import averaged


def run(recipe, *arguments, keep=lambda cell: True):
    def grid(job):
        return [cell for cell in recipe.grid(job) if keep(cell)]

    assert run_recipe(recipe.__file__, grid, recipe.report, ["--output", "out", *arguments]) == 0
    return pd.read_csv("out/results.csv"), Path("out/tables.md").read_text()


@pytest.fixture(autouse=True)
def forget_loaded_data():
    adaptation_tasks.tnnar_domain.cache_clear()
    adaptation_tasks._vacda_positions.cache_clear()


@pytest.fixture(autouse=True)
def without_xla(monkeypatch):
    """Compiling is most of a run of a few steps, and the models' own tests cover it."""
    for kind in (har_zoo.models.HART, har_zoo.models.ISPL, har_zoo.models.Anywear):
        monkeypatch.setattr(kind, "xla", False)


def test_the_papers_protocol_on_all_six_datasets(tmp_path, monkeypatch):
    for name in ssl_lodo.PAPER_DATASETS:
        publishers.WRITERS[name](tmp_path / "data", subjects=(1, 2, 3), seconds=30)
    monkeypatch.setitem(
        ssl_lodo.BUDGETS,
        "paper",
        replace(
            ssl_lodo.BUDGETS["paper"],
            seeds=(1, 1),
            epochs=(1, 1),
            labels=((1, 2), (1, 2)),
            few_label_epochs=1,
            few_label_seeds=(1, 1),
        ),
    )
    monkeypatch.setattr(ssl_encoders, "PAPER_EPOCHS", 1)

    def keep(cell):
        s, kind = cell.settings, cell.function.__name__
        everywhere = s["method"] == "untrained" and kind == "fine_tuning" and s["frozen"] and s["protocol"] == "time"
        return (
            s["encoder"] == "hart"
            and everywhere
            or (s["method"], s["encoder"], s.get("dataset", "hhar")) == ("mae", "ispl", "hhar")
        )

    rows, tables = run(ssl_lodo, "--budget", "paper", keep=keep)
    assert set(rows.dataset.dropna()) == set(ssl_lodo.PAPER_DATASETS) and rows.macro_f1.dropna().between(0, 100).all()
    assert "[66.1]" in tables and "not run [93.4]" in tables
    assert {path.name for path in Path("out").glob("*.png")} == {
        "figure5_hhar.png",
        "figure6.png",
        "figure7.png",
        "figure8.png",
    }
    exported = har_zoo.load_pretrained("out/pretrained/mae_ispl_lodo_hhar_paper")
    assert {entry["name"] for entry in exported.card.datasets} == set(ssl_lodo.PAPER_DATASETS) - {"hhar"}


def test_with_datasets_missing_the_recipe_says_which(capsys, tmp_path):
    publishers.uci(tmp_path / "data")
    publishers.mobiact(tmp_path / "data")
    assert (
        run_recipe(ssl_lodo.__file__, ssl_lodo.grid, None, ["--budget", "paper", "--dry-run", "--output", "out"]) == 0
    )
    assert "hhar, motionsense, realworld, pamap2" in capsys.readouterr().out
    assert {
        str(c.settings["sources"])
        for c in ssl_lodo.grid(Job("paper", *[tmp_path] * 3))
        if c.settings.get("dataset") == "uci" and c.settings["method"] in pretraining.METHODS
    } == {"('mobiact',)"}


def test_stored_embeddings_stand_in_for_the_frozen_encoder(tmp_path):
    job, cells = Job("cpu", *[tmp_path] * 3), ssl_lodo_cells
    start = ssl_encoders.Start("untrained", "hart")
    (stand_in, embedded), (encoder, parts) = (
        cells._encoder_and_parts(start, "simulated", "subject", frozen, job) for frozen in (True, False)
    )
    for ours, raw in zip(embedded, parts, strict=True):
        np.testing.assert_allclose(stand_in(ours.x[-9:]), encoder(raw.x[-9:]), atol=1e-4)
        assert (ours.y == raw.y).all()


def test_a_listed_method_and_encoder_reach_the_grids_and_tables(monkeypatch):
    class Cooler(pretraining.SimCLR):
        pass

    monkeypatch.setitem(pretraining.METHODS, "cooler", Cooler)
    monkeypatch.setitem(pretraining.ENCODERS, "small", PaperEncoder("Small", lambda _: har_zoo.models.vacda(128, 6)))
    assert ("cooler", "small") in ssl_lodo.pairs("cpu")
    monkeypatch.setattr(ssl_lodo, "pairs", lambda budget: [("cooler", "small")])
    _, tables = run(ssl_lodo, "--budget", "smoke", "--table", "2")
    assert re.search(r"\| Cooler \| \d", tables) and re.search(r"\| Small \| simulated \|.*\| [\d.]+ \|", tables)


def test_the_tables_score_the_very_encoder_that_is_published(capsys):
    rows, _ = run(ssl_lodo, "--budget", "smoke", "--method", "data2vec", "--table", "hub")
    assert "[1 of 2, about 0:00:03 left]" in capsys.readouterr().out
    model = har_zoo.load_pretrained("out/pretrained/data2vec_ispl_lodo_hhar_trial")
    start, job = ssl_lodo.start_for("data2vec", "ispl", "simulated", "smoke"), Job("smoke", *[Path("out")] * 3)
    scored = ssl_lodo_cells._embedded_parts(start, "simulated", "subject", replace(job, hub=Path("out/pretrained")))[2]
    test = har_zoo.datasets.load("simulated").split()[2]
    np.testing.assert_allclose(scored.x[:, 0], model.predict(test.x, verbose=0), atol=1e-5)
    assert "on ispl" not in capsys.readouterr().err and rows.macro_f1.count() == 1  # it was not trained again
    assert model.card.training["target_norm"] == "instance"


def test_the_papers_means_are_over_our_targets():
    scores = {"uci": 90.0, "motionsense": 92.0}
    rows = pd.DataFrame({"method": "mae", "encoder": "hart", "dataset": list(scores), "macro_f1": scores.values()})
    assert "91.0 ± 1.4 [93.7]" in averaged(rows, 2)  # of the paper's 93.40 and 93.93


def test_tnnar_across_datasets_and_after_selection(tmp_path):
    publishers.dsads(tmp_path / "data", segments=4)
    publishers.opportunity(tmp_path / "data")
    rows, tables = run(
        tnnar,
        "--budget",
        "smoke",
        keep=lambda c: c.settings.get("target") == "dsads:T" and c.settings["method"] == "pca",
    )
    assert len(rows[rows.kind == "shallow"]) == 2
    assert [len(chosen.split()) for chosen in rows.chosen.dropna()] == [3]
    assert "not comparable" not in tables and "Not run, for want of the data" in tables


def test_the_cpu_budget_runs_the_methods_as_they_come():
    mmd = har_zoo.adaptation.MMD
    assert tnnar.BUDGETS["cpu"][0] == mmd.STEPS
    assert tnnar.NO_MMD.options == {"augmentations": list(mmd.AUGMENTATIONS), "augmented": mmd.AUGMENTED}
    for network in vacda.NETWORKS.values():
        assert vacda.BUDGETS["cpu"][0] == getattr(har_zoo.adaptation, network.method).STEPS
    changed = {name: network.options for name, network in vacda.NETWORKS.items() if network.options}
    assert changed == {"VaCDA without MMD": {"weight": 0}}


def test_selectors_stand_beside_a_random_and_the_best_choice(wearers, monkeypatch):
    few = wearers.draw(12)
    noise = np.random.default_rng(0).normal(size=few.x.shape)
    spreads = {"a:torso": 0, "b:chest": 0.01, "c:wrist": 3, "d:thigh": 6}
    monkeypatch.setattr(selectors, "domain", lambda name: replace(few, x=few.x + spreads[name] * noise))
    rows = pd.DataFrame(selectors.selection(list(spreads)[1:], "a:torso", "a")).assign(target="a:torso")
    scores = rows.pivot(index="k", columns="method", values="score")
    assert (scores.best == scores.max(axis=1)).all() and scores.ussar[1] == scores.best[1] > scores.random[1]
    assert scores.loc[3].nunique() == 1  # there is only one way to choose all three
    assert "Best possible" in selectors.selection_table(rows)
    selectors.plot_selection(rows, Path("figure4.png"))
    assert Path("figure4.png").exists()


def test_vacda_and_its_ablation(tmp_path):
    publishers.dsads(tmp_path / "data", activities=[("walking", 9), ("standing", 2)], segments=8)
    rows, tables = run(
        vacda, "--budget", "smoke", "--method", "VaCDA", keep=lambda c: c.settings.get("target") == "dsads:T"
    )
    assert sorted(rows.variant.fillna("")) == ["", "no MMD", "no contrast"]
    assert "[66.9]" in tables and "not run [44.1]" in tables and Path("out/figure4.png").exists()


def test_a_skewed_task(wearers):
    train, _, test = wearers.split("time")
    task = adaptation_tasks.Task([train], train, test).skewed(seed=0)
    for part in (task.target, task.test):
        assert np.bincount(part.y).max() / len(part) == pytest.approx(0.7, abs=0.02)


def test_the_anywear_recipes():
    _, tables = run(anywear, "--budget", "smoke", "--table", "hub", "--table", "parts", "--table", "answers")
    assert "without the spectrum" in tables and "UCI: walking called walking" in tables
    encoder, classifier = (har_zoo.load_pretrained(f"out/pretrained/anywear{kind}_trial") for kind in ("", "_activity"))
    assert encoder.card.training["device"]["steps"] == 2 and classifier.classes[-2:] == ["vehicle", "other"]
    rows, tables = run(few_labels, "--budget", "smoke", "--method", "anywear", "--method", "forest")
    assert len(rows[rows.kind == "curve"]) == 4 and Path("out/curves.png").exists()


def test_the_adapt_recipe(monkeypatch):
    monkeypatch.setattr(shifts, "PER_CLASS", 40)
    rows, tables = run(adapt, "--budget", "smoke")
    assert list(rows.condition) == list(shifts.CONDITIONS) and rows.score.min() > 70 and "Worst lead" in tables


def test_a_shifted_task_keeps_its_three_sets_of_people_apart():
    for condition in shifts.CONDITIONS[:-1]:
        task = shifts.task_for(shifts.SMOKE[0], condition, seed=1)
        people = [set(part.subject) for part in (*task.sources, task.target, task.test)]
        assert all(people) and len(set.union(*people)) == sum(map(len, people))
