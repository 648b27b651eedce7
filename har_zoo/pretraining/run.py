"""Pre-trains an encoder on several sets of windows, and writes down what was done."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import keras
import numpy as np

from har_zoo.datasets import Windows
from har_zoo.errors import HarZooError, unknown_name
from har_zoo.files import PathLike
from har_zoo.hub.card import Card
from har_zoo.models import HART, ISPL
from har_zoo.models.classifier import encoder_of
from har_zoo.models.objective import Objective
from har_zoo.pretraining.data2vec import Data2Vec, warn_of_collapse
from har_zoo.pretraining.mae import MAE
from har_zoo.pretraining.simclr import SimCLR
from har_zoo.pretraining.supervised import Supervised
from har_zoo.training import Plan, draw_evenly, train

METHODS: dict[str, type[Objective]] = {"supervised": Supervised, "simclr": SimCLR, "mae": MAE, "data2vec": Data2Vec}
ENCODERS = ("hart", "ispl")
FRAMED_METHODS = ("mae", "data2vec")


def encoder_for(method: str, name: str, seed: int = 0) -> keras.Model:
    """The untrained encoder that the paper pairs with `method`."""
    if name not in ENCODERS:
        raise unknown_name("encoder", name, ENCODERS)
    keras.utils.set_random_seed(seed)
    masks = method in FRAMED_METHODS
    if name == "hart":
        return HART(dropout=0.1 if masks else 0.3)
    # MAE needs iSPL's weight penalty: it clears the taps that reach past the three frames seen in training.
    return ISPL(framed=masks)


def pretrain(
    method: str,
    encoder: keras.Model | str,
    sources: Sequence[Windows],
    plan: Plan,
    *,
    validation: Sequence[Windows] = (),
    checkpoints: PathLike | None = None,
    verbose: bool = True,
    **options: Any,
) -> keras.Model:
    """Train `encoder` (a model, "hart" or "ispl") on batches drawn equally from `sources`; return it with a card.

    `options` go to the method's class. With `validation`, the weights with its lowest loss are kept.
    """
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    keras.utils.set_random_seed(plan.seed)
    if isinstance(encoder, str):
        encoder = encoder_for(method, encoder, plan.seed)
    encoder = encoder_of(encoder)
    pool = Windows.concatenate([*sources, *validation])
    *groups, held_out = np.split(np.arange(len(pool)), np.cumsum([len(source) for source in sources]))
    labelled = method == "supervised"
    if labelled:
        if len(pool.classes) < 2:
            raise HarZooError("Supervised pre-training needs windows of at least two classes.")
        options["classes"] = len(pool.classes)
    if method == "data2vec":  # the paper's rates suit 350,000 steps; a short run's teacher has to keep up
        options.setdefault("tau", min(0.998 if isinstance(encoder, ISPL) else 0.9999, max(0.9, 1 - 10 / plan.steps)))
    objective = METHODS[method](encoder, **options)

    def draw(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray | None]:
        rows = draw_evenly(rng, groups, count)
        return pool.x[rows], pool.y[rows] if labelled else None

    def validate() -> float:
        rows = np.random.default_rng(plan.seed).permutation(held_out)
        batches = np.resize(rows, (-(-len(rows) // plan.batch_size), plan.batch_size))
        return float(
            np.mean([objective.test_on_batch(pool.x[b], pool.y[b], return_dict=True)["loss"] for b in batches])
        )

    label = f"{method} on {encoder.name}" if verbose else None
    progress = train(
        objective, draw, plan, validate=validate if validation else None, checkpoints=checkpoints, label=label
    )
    training = {
        "method": method,
        **asdict(plan),
        **options,
        "steps": progress.steps,
        "seconds": round(progress.seconds),
    }
    training |= {f"final_{name}": round(value, 4) for name, value in progress.logs.items()}
    if method == "data2vec":
        training["collapsed"] = warn_of_collapse(progress.logs["target_spread"])
    encoder.card = Card.derive(encoder, sources, labelled=labelled, training=training)
    return encoder
