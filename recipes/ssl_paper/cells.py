"""The cells of ssl_lodo.py: what is measured with each encoder."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import keras
import numpy as np
from sklearn.manifold import TSNE

import har_zoo
from benchmarks.flops import median_seconds, product_flops
from grid import Job
from har_zoo import datasets
from har_zoo.datasets import Windows
from har_zoo.finetuning import score
from har_zoo.models.base import Encoder
from har_zoo.pretraining.catalogue import METHODS
from har_zoo.training import Plan
from ssl_paper import corpus
from ssl_paper.encoders import Start, encoder_from, untrained


def pretraining(dataset: str, job: Job, **start) -> dict:
    training = encoder_from(Start(**start), job).card.training
    return {key: training.get(key) for key in ("core_seconds", "final_loss", "collapsed")}


class Embedded(Encoder):
    """Stands in for a frozen encoder, on windows of one sample that are its embeddings."""

    def __init__(self, length: int, channels: int, **kwargs: Any) -> None:
        self.connect("embedded", length, channels, [keras.layers.Flatten()], **kwargs)


@lru_cache(maxsize=1)
def _embedded_parts(start: Start, dataset: str, protocol: str, job: Job) -> list[Windows]:
    encoder, parts = _encoder_and_parts(start, dataset, protocol, False, job)
    return [replace(part, x=encoder.predict(part.x, verbose=0)[:, None]) for part in parts]


def _encoder_and_parts(start: Start, dataset: str, protocol: str, frozen: bool, job: Job) -> tuple:
    """A frozen encoder runs once, for all the seeds and draws that follow one another."""
    if not frozen:
        return encoder_from(start, job), corpus.parts(dataset, protocol, scaled=job.budget == "paper")
    parts = _embedded_parts(start, dataset, protocol, job)
    return Embedded(*parts[0].x.shape[1:]), parts


def _score(encoder, parts: list[Windows], frozen: bool, epochs: int, seed: int, job: Job) -> float:
    train, validation, test = parts
    options = {"epochs": epochs}
    if job.budget == "paper":
        batch = min(64, len(train))
        epoch = -(-len(train) // batch)
        options = {"plan": Plan(epochs * epoch, batch, round_steps=epoch), "augment": False}
    return round(
        score(har_zoo.finetune(encoder, train, validation, frozen=frozen, seed=seed, **options), test).macro_f1, 2
    )


def fine_tuning(dataset: str, protocol: str, frozen: bool, epochs: int, seed: int, job: Job, **start) -> dict:
    encoder, parts = _encoder_and_parts(Start(**start), dataset, protocol, frozen, job)
    return {"macro_f1": _score(encoder, parts, frozen, epochs, seed, job)}


def few_labels(dataset: str, frozen: bool, epochs: int, seed: int, counts: list, job: Job, **start) -> list:
    encoder, (train, _, test) = _encoder_and_parts(Start(**start), dataset, "time", frozen, job)
    return [
        {"labels": k, "macro_f1": _score(encoder, [train.draw(k, seed), None, test], frozen, epochs, seed, job)}
        for k in counts
    ]


def projection(dataset: str, job: Job, **start) -> list:
    sample = _embedded_parts(Start(**start), dataset, "time", job)[2].draw(60)
    points = TSNE(perplexity=min(30, len(sample) // 3), random_state=0).fit_transform(sample.x[:, 0])
    return [
        {"activity": sample.classes[y], "u": round(float(u), 1), "v": round(float(v), 1)}
        for y, (u, v) in zip(sample.y, points)
    ]


def efficiency(method: str, encoder: str, steps: int) -> dict:
    """Parameters, forward FLOPs a window, and milliseconds a step: of 128 in pre-training and 64 in fine-tuning."""
    data = datasets.load("simulated")[:128]
    options = {"classes": 10} if METHODS[method].NEEDS_LABELS else {}
    objective = METHODS[method](untrained(method, encoder), **options)

    def step_ms(model, batch: int, loss=None) -> float:
        model.compile("adam", loss)
        x, y = np.tile(data.x[:batch], (steps, 1, 1)), np.tile(data.y[:batch], steps)
        model.fit(x[:batch], y[:batch], batch, verbose=0)
        return round(1000 * median_seconds(lambda: model.fit(x, y, batch, verbose=0), 3) / steps, 1)

    flops = product_flops(lambda: objective.measure((keras.ops.convert_to_tensor(data.x), data.y), False)) // len(data)
    tuned = {}
    for name, frozen in (("frozen_ms", True), ("unfrozen_ms", False)):
        tuned[name] = step_ms(har_zoo.classifier(objective.encoder, 6, frozen), 64, "sparse_categorical_crossentropy")
    return {"parameters": objective.count_params(), "flops": flops, "pretraining_ms": step_ms(objective, 128), **tuned}
