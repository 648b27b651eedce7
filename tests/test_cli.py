import subprocess
import sys
from pathlib import Path

import pandas as pd
import phones
import pytest

import har_zoo


def record(path, gait="walking", subject=1):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    phones.frame([gait], subject=subject).to_csv(path, index=False)


def test_the_demo_runs_offline_without_noise():
    done = subprocess.run([sys.executable, "-m", "har_zoo", "demo"], capture_output=True, text=True)
    scores = [float(line.split()[2]) for line in done.stdout.splitlines() if "macro-F1" in line]
    assert (done.returncode, done.stderr) == (0, "") and len(scores) == 2 and min(scores) > 80
    assert "simulated" in done.stdout


def test_lists(cli):
    assert "anywear_activity" in cli("list")[1] and "PAMAP2, CC BY 4.0" in cli("list", "anywear")[1]
    assert "by request" in cli("datasets")[1] and "12 subjects" in cli("datasets", "simulated")[1]


def test_finetune_on_a_dataset(cli):
    status, printed, _ = cli("finetune", "anywear", "--dataset", "simulated")
    assert status == 0 and "precision" in printed and "on simulated's test subjects" in printed
    assert (
        Path("anywear_simulated/confusion.png").is_file() and har_zoo.load_pretrained("anywear_simulated").card.scores
    )


def test_finetune_says_when_there_are_too_few_recordings_to_score(cli):
    record("mine/walking/a.csv")
    record("mine/sitting/a.csv", "sitting")
    status, printed, _ = cli("finetune", "anywear", "mine", "--output", "model")
    assert status == 0 and "too few recordings" in printed and "macro-F1" not in printed


def test_predict_takes_many_recordings_and_outlives_a_bad_one(cli):
    record("a.csv", "sitting")
    record("b.csv", "running")
    Path("bad.csv").write_text("nothing here")
    status, printed, errors = cli("predict", "a.csv", "bad.csv", "b.csv", "--output", "t.csv", "--plot", "p.png")
    assert status == 2 and "Cannot read bad.csv" in errors and "still" in printed
    assert set(pd.read_csv("t.csv").recording) == {"a.csv", "b.csv"} and len(list(Path().glob("p_*.png"))) == 2


def test_adapt_takes_folders(cli):
    for gait in ("walking", "sitting"):
        record(f"source/{gait}/a.csv", gait)
        record(f"target/{gait}.csv", gait, subject=2)
    status, printed, said = cli("adapt", "--source", "source", "--target", "target", "--output", "model")
    assert status == 0 and printed.count("50%") == 2 and "Adapted:" in said
    assert "sitting" in cli("predict", "target/sitting.csv", "--model", "model")[1].splitlines()[1]
    status, _, said = cli("adapt", "--source", "source", "--target", "target/walking.csv", "--output", "model")
    assert status == 0 and "Not adapted" in said and "Record more" in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict missing.csv", "no such file"),
        ("predict a.csv --model anywear", "anywear_activity"),
        ("predict a.csv --model anywere", "Did you mean 'anywear'"),
        ("predict a.csv --output a.csv", "not a timeline"),
        ("predict a.csv --rate fast", "--rate"),
        ("finetune anywear", "--dataset"),
        ("finetune anywear --dataset ucii", "Did you mean 'uci'"),
        ("finetune anywear nowhere/", "no file or folder"),
        ("finetune anywear --dataset simulated --output .", "not a saved model"),
        ("pretrain simulated --method mea --output m", "Did you mean 'mae'"),
        ("export anywear --format coreml --output m", "savedmodel, litert, onnx"),
        ("export anywear --output a.csv/m", "a.csv"),
        ("frobnicate", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_status_two(cli, arguments, cause):
    record("a.csv")
    status, _, errors = cli(*arguments.split())
    assert status == 2 and len(errors.splitlines()) == 1 and cause in errors
