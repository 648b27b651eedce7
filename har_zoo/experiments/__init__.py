"""Runs a grid of cells, here or on a cluster, so that nothing finished is ever lost or run twice."""

from har_zoo.experiments.cells import Cell
from har_zoo.experiments.recipe import Job, run_recipe
from har_zoo.experiments.results import Results
from har_zoo.experiments.runner import run_cells

__all__ = ["Cell", "Job", "Results", "run_cells", "run_recipe"]
