"""Pre-trains an encoder on several sets of windows, and writes down what was done."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import keras
import numpy as np

from har_zoo.datasets import Windows
from har_zoo.datasets.windows import check_one_rate, joined_classes
from har_zoo.errors import HarZooError, unknown_name
from har_zoo.files import PathLike
from har_zoo.hub.card import Card
from har_zoo.hub.migrations import adopt_checkpoint, has_early_checkpoints
from har_zoo.hub.store import current_card
from har_zoo.models.classifier import encoder_of
from har_zoo.models.encoders import suited_to
from har_zoo.pretraining.base import Pretraining
from har_zoo.pretraining.catalogue import METHODS, encoder_for
from har_zoo.training import Plan, draw_evenly, seeded, train


class _Pool:
    """Several sets under one numbering of rows. They are never joined, since some may lie on disk."""

    def __init__(self, parts: Sequence[Windows]) -> None:
        self.parts, self.classes = parts, joined_classes(parts)
        self.y = np.concatenate([part.in_classes(self.classes).y for part in parts])
        self.edges = np.cumsum([0, *map(len, parts)])

    def windows(self, rows: np.ndarray) -> np.ndarray:
        x = np.empty((len(rows), *self.parts[0].x.shape[1:]), np.float32)
        for part, start, end in zip(self.parts, self.edges, self.edges[1:]):
            own = (rows >= start) & (rows < end)
            x[own] = part.x[rows[own] - start]
        return x


def pretrain(
    method: str,
    encoder: keras.Model | str,
    sources: Sequence[Windows],
    plan: Plan,
    *,
    validation: Sequence[Windows] = (),
    checkpoints: PathLike | None = None,
    as_published: bool = False,
    verbose: bool = True,
    **options: Any,
) -> keras.Model:
    """Train `encoder` on batches drawn equally from `sources`, and return it with a card.

    Args:
        method: "mae", "simclr", "data2vec" or "supervised".
        encoder: A model, which is trained in place, or "hart" or "ispl" for a new one.
        sources: Sets of windows at one rate.
        plan: The steps, batch size, learning rate and seed.
        validation: With it, the weights with its lowest loss are kept.
        checkpoints: A folder, with which the same call resumes where an earlier one stopped.
        as_published: Keep the paper's decoder, targets and augmentations. By default they suit a shorter run.
        verbose: Show progress.
        options: They go to the method's class.

    Example:
        encoder = har_zoo.pretrain("mae", "hart", [data], har_zoo.pretraining.Plan(steps=5000))

    The methods are those of Ek, Presotto, Civitarese, Portet, Lalanda and Bettini, "Comparing Self-Supervised
    Learning Techniques for Wearable Human Activity Recognition", 2024, https://doi.org/10.48550/arXiv.2404.15331
    """
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    if not sources or not all(len(part) for part in (*sources, *validation)):
        raise HarZooError("Pre-training needs a list of sets, each with windows in it.")
    check_one_rate([*sources, *validation])
    kind = METHODS[method]
    if kind.NEEDS_LABELS:
        options["classes"] = len(joined_classes([*sources, *validation]))
        if options["classes"] < 2:
            raise HarZooError("Supervised pre-training needs windows of at least two classes.")

    def begin(published: bool) -> tuple[Pretraining, dict[str, Any]]:
        with seeded(plan.seed):
            model = encoder_for(method, encoder) if isinstance(encoder, str) else encoder_of(encoder)
            settings = kind.options_for(model, plan) | ({} if published else kind.departures_for(model)) | options
            return kind(model, **settings), settings

    objective, settings = begin(as_published)
    pool = _Pool([suited_to(objective.encoder, part) for part in (*sources, *validation)])
    unrecorded = not isinstance(encoder, str) and current_card(encoder).unrecorded_training
    *groups, held_out = np.split(np.arange(len(pool.y)), pool.edges[1 : len(sources) + 1])

    def draw(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray | None]:
        rows = draw_evenly(rng, groups, count)
        return pool.windows(rows), pool.y[rows] if kind.NEEDS_LABELS else None

    def validate() -> float:
        rows = np.random.default_rng(plan.seed).permutation(held_out)
        batches = np.resize(rows, (-(-len(rows) // plan.batch_size), plan.batch_size))
        logs = [objective.test_on_batch(pool.windows(batch), pool.y[batch], return_dict=True) for batch in batches]
        return float(np.mean([log["loss"] for log in logs]))

    data = [np.array(len(sources)), *(part.x for part in pool.parts)]
    if kind.NEEDS_LABELS:
        data.append(pool.y)
    if checkpoints and has_early_checkpoints(checkpoints):
        earlier = begin(published=True)  # a run that release 0.1 began ends with that release's settings
        if adopt_checkpoint(checkpoints, data, *earlier, draw, plan):
            objective, settings = earlier
    model = objective.encoder
    progress = train(
        objective,
        draw,
        plan,
        validate=validate if validation else None,
        checkpoints=checkpoints,
        data=data,
        label=f"{method} on {model.name}" if verbose else None,
    )
    training = {
        "method": method,
        **asdict(plan),
        **settings,
        "steps": progress.steps,
        "seconds": round(progress.seconds),
        "core_seconds": round(progress.core_seconds),
        **{f"final_{name}": round(value, 4) for name, value in progress.logs.items()},
        **objective.review(progress.logs),
    }
    model.card = Card.derive(
        model, pool.parts[: len(sources)], labelled=kind.NEEDS_LABELS, training=training, unrecorded_training=unrecorded
    )
    return model
