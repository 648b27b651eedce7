"""A model as release 0.1.1 shipped it, from the repository's history. It is a baseline for today's."""

import io
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import har_zoo
from grid.provenance import ROOT
from har_zoo.errors import HarZooError

RELEASE, COMMIT = "0.1.1", "c1f01e5"


def earlier_model(name: str) -> Any:
    archive = subprocess.run(["git", "archive", f"{COMMIT}:pretrained/{name}"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise HarZooError(f"Release {RELEASE}'s {name} is read from commit {COMMIT}. Run this in a full clone.")
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
        return har_zoo.load_pretrained(Path(folder))
