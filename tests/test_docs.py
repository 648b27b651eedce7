"""The docs' examples run, their links lead somewhere, and their tables are the committed results."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import phones
import pytest

import har_zoo
import update_docs

PAGES = {page.name: page for page in update_docs.PAGES}


@pytest.mark.parametrize("name", PAGES)
def test_tables_and_links(name):
    text = PAGES[name].read_text(encoding="utf-8")
    assert text == update_docs.updated(PAGES[name]), "run python recipes/update_docs.py"
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (PAGES[name].parent / target).exists(), target


@pytest.mark.parametrize("recipe", update_docs.RECIPES)
def test_result_tables_match_their_csv(recipe):
    committed = update_docs.ROOT / "recipes/results" / recipe / "tables.md"
    assert committed.read_text(encoding="utf-8") == update_docs.tables_of(recipe), "run the recipe with --dry-run"


@pytest.mark.parametrize("name", PAGES)
def test_examples_run(name, cli, monkeypatch, wearers):
    """Python blocks and `har-zoo` lines, on simulated data and with training cut short."""
    for gait, activity in (("walking", "walking"), ("running", "jogging"), ("sitting", "desk")):
        for take in (1, 2):
            phones.sensor_logger(f"recordings/{activity}/take{take}", phones.frame([gait], subject=take))
            Path(f"study/P0{take}").mkdir(parents=True, exist_ok=True)
            phones.frame([gait], subject=take).to_csv(f"study/P0{take}/{activity}.csv", index=False)
    phones.frame(["sitting", "walking"]).to_csv("monday.csv", index=False)
    monkeypatch.setattr(har_zoo.datasets, "load", lambda *_, **__: wearers[::4])
    monkeypatch.setattr(har_zoo.models.HART, "xla", False)  # compiling is most of a short run
    namespace = {}
    for language, code in re.findall(
        r"^```(\w+)\n(.*?)^```", PAGES[name].read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    ):
        if language == "python":
            exec(re.sub(r"(steps|epochs)=[\d_]+", r"\1=1", code), namespace)
        for line in code.splitlines():
            if language == "sh" and line.startswith("har-zoo"):
                short = " --epochs 1" if "--unfrozen" in line else ""
                status, _, errors = cli(
                    *shlex.split(re.sub(r"--steps \d+", "--steps 1", line) + short, comments=True)[1:]
                )
                assert status == 0, f"{line}: {errors}"
            elif language == "sh" and line.startswith("KERAS_BACKEND="):
                setting, _, *arguments = shlex.split(line)
                environment = os.environ | dict([setting.split("=")])
                subprocess.run([sys.executable, "-m", "har_zoo", *arguments], env=environment, check=True)
    if name == "tutorial.md":
        assert Path("my_model.tflite").exists() and namespace["activity"] == "desk"
    if name == "timeline.md":
        assert len(namespace["minutes"]) == 6 and namespace["minutes"]["running"].sum() > 0.2
