"""Scores har_zoo.adapt, always from an anywear that has not seen the task's datasets."""

import json
from functools import lru_cache
from typing import Any

import har_zoo
from adaptation_papers.tasks import Task
from benchmarks.few_labels import shipped_weights
from grid import Job
from har_zoo import datasets

DEVELOPMENT_SETS = ("motionsense", "selfback", "fallalld", "mex")
PAPERS_SETS = ("dsads", "wisdm")
STEPS = {DEVELOPMENT_SETS: {"upright": 4000, "device": 2000}, PAPERS_SETS: {"upright": 6000, "device": 4000}}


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


def adapt_scores(task: Task, target: Any, encoder: Any, seed: int, measure: str) -> dict:
    """`measure` on the task's test for adapt, its source model, and ActivityClassifier's head on the sources."""
    from har_zoo.adaptation.domains import Domains
    from har_zoo.adaptation.self_training import Adaptation
    from har_zoo.finetuning.scores import Scores

    adaptation = Adaptation(Domains(task.sources, target), encoder, seed)
    adapted, test = adaptation.adapted(), task.test.in_classes(adaptation.classes)
    as_worn = adaptation.encoder.predict_vetted(test.x)
    heads = {"classifier": adaptation.whole, "unadapted": adaptation.source_head(adaptation.mounting.gap_as_worn)}
    labels = {
        name: adaptation.present[(as_worn @ kernel + bias).argmax(axis=1)] for name, (kernel, bias) in heads.items()
    }
    labels["score"] = adapted.head.predict_vetted(adapted.encoder.predict_vetted(test.x)).argmax(axis=1)
    scores = {name: round(getattr(Scores(test.y, y, test.classes), measure), 2) for name, y in labels.items()}
    return scores | {name: adapted.card.training[name] for name in ("adapted", "turned", "gap")}
