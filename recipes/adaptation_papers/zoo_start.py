"""Scores har_zoo.adapt, always from an anywear that has not seen the task's datasets."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

import har_zoo
from adaptation_papers.tasks import Task
from benchmarks.few_labels import shipped_weights
from grid import Job
from har_zoo import datasets

DEVELOPMENT_SETS = ("motionsense", "selfback", "fallalld", "mex")
PAPERS_SETS = ("dsads", "wisdm")
STEPS = {DEVELOPMENT_SETS: {"upright": 4000, "device": 2000}, PAPERS_SETS: {"upright": 10000, "device": 8000}}


def encoder_settings(unseen: tuple[str, ...], job: Job) -> dict:
    """What identifies an anywear that is trained without `unseen`. With none, it is the shipped one."""
    if not unseen or job.budget == "smoke":
        return {"sha256": shipped_weights("anywear")}
    return {"sources": [name for name in datasets.TRAINING if name not in unseen], "steps": STEPS[unseen]}


def encoder_from(settings: dict, job: Job) -> Any:
    return _encoder(json.dumps(settings), job)


@lru_cache(maxsize=1)
def _encoder(text: str, job: Job) -> Any:
    from anywear_training.network import trained_anywear

    settings = json.loads(text)
    return trained_anywear(**settings, work=job.work) if "sources" in settings else har_zoo.load_pretrained("anywear")


def adapt_scores(
    task: Task, target: Any, encoder: Any, seed: int, measure: str, alternatives: Mapping[str, dict] | None = None
) -> dict:
    """`measure` on the task's test, for adapt, its source model, and ActivityClassifier's head on the sources.

    Each of `alternatives` names changes to adapt's settings, and gets a score too.
    """
    from har_zoo.adaptation.domains import Domains
    from har_zoo.adaptation.refitting import Settings
    from har_zoo.adaptation.self_training import TargetFit
    from har_zoo.finetuning.scores import Scores

    fit = TargetFit(Domains(task.sources, target), encoder, seed)
    test, mounting = task.test.in_classes(fit.classes), fit.mounting
    as_worn = fit.encoder.predict_vetted(test.x)
    turned = fit.encoder.predict_vetted(test.x @ mounting.axes) if mounting.is_turned else as_worn

    def score(embeddings: np.ndarray, head: tuple) -> float:
        labels = fit.present[(embeddings @ head[0] + head[1]).argmax(axis=1)]
        return round(getattr(Scores(test.y, labels, test.classes), measure), 2)

    head, reason = fit.head(Settings())
    return {
        "classifier": score(as_worn, fit.whole),
        "unadapted": score(as_worn, fit.source_head(Settings())),
        "score": score(turned, head),
        "adapted": not reason,
        "turned": mounting.is_turned,
        "gap": round(mounting.gap, 2),
        **{name: score(turned, fit.head(Settings(**changes))[0]) for name, changes in (alternatives or {}).items()},
    }
