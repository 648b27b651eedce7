"""Trains anywear's networks."""

import sys

from anywear_training.network import NETWORKS, trained_network
from grid import Cell, Job, run_recipe
from har_zoo import datasets

STEPS = {"smoke": {"upright": 3, "device": 3}, "cpu": {"upright": 42_000, "device": 80_000}}


def network(encoder: str, sources: list, steps: int, job: Job) -> dict:
    training = trained_network(encoder, sources, steps, job.work).card.training
    return {"core_minutes": round(training["core_seconds"] / 60, 1), "loss": round(training["loss"], 3)}


def grid(job: Job) -> list[Cell]:
    sources = ["simulated"] if job.budget == "smoke" else list(datasets.TRAINING)
    return [
        Cell(network, {"encoder": name, "sources": sources, "steps": STEPS[job.budget][name]}, places={"job": job})
        for name in NETWORKS
    ]


if __name__ == "__main__":
    sys.exit(run_recipe(__file__, grid))
