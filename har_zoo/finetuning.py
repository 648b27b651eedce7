"""Trains a classifier from an encoder and labelled windows."""

from dataclasses import replace

import keras
import numpy as np

from har_zoo import augment as augmentations
from har_zoo.contract import CHANNELS
from har_zoo.datasets import Windows
from har_zoo.errors import HarZooError, unknown_name
from har_zoo.hub.card import Card
from har_zoo.linear_head import fit_linear_head
from har_zoo.models import Anywear, Classifier
from har_zoo.models.classifier import HIDDEN, classifier, encoder_of
from har_zoo.scoring import Scores
from har_zoo.training import Plan, draw_rows, train

LOSS = "sparse_categorical_crossentropy"
# Epochs, then the fewest and the most steps: a tiny set still converges, and a huge one still ends.
HEAD_SCHEDULE = 30, 150, 6000
WHOLE_SCHEDULE = 10, 60, 4000


def finetune(
    encoder: keras.Model,
    data: Windows,
    validation: Windows | None = None,
    *,
    frozen: bool = True,
    head: str | None = None,
    epochs: int | None = None,
    plan: Plan | None = None,
    augment: bool | None = None,
    seed: int = 0,
    verbose: bool = False,
) -> Classifier:
    """A trained classifier on a copy of `encoder`. With `validation`, the epoch that scores best there is kept.

    The head is trained first, on embeddings that are computed once; unless `frozen`, the whole model follows.
    `head` is "paper" or "linear" (the default for anywear). `epochs` or `plan` sets the last of those stages.
    `augment` varies the windows while the whole model trains; it is the default with the paper's head.
    """
    head = head or ("linear" if isinstance(encoder_of(encoder), Anywear) else "paper")
    if head not in ("paper", "linear"):
        raise unknown_name("head", head, ("paper", "linear"))
    if len(present := np.unique(data.y)) < 2:
        raise HarZooError(f"Fine-tuning needs at least two classes, not {[data.classes[c] for c in present]}.")
    if validation is not None and not len(validation):
        validation = None
    keras.utils.set_random_seed(seed)
    model = classifier(encoder, data.classes, frozen, hidden=HIDDEN if head == "paper" else 0)
    embeddings = model.encoder.predict(model.check(data.x), verbose=0)
    training: dict[str, object] = {"method": "fine-tuning", "frozen": frozen, "head": head, "seed": seed}

    def schedule(defaults: tuple[int, int, int], batch_size: int, rate: float, last: bool) -> Plan:
        if last and plan:
            return replace(plan, seed=seed)
        batch_size = min(batch_size, len(data))
        per_epoch = -(-len(data) // batch_size)
        steps = (
            epochs * per_epoch if last and epochs is not None else int(np.clip(defaults[0] * per_epoch, *defaults[1:]))
        )
        return Plan(steps, batch_size, rate, decay=True, round_steps=max(per_epoch, 20), seed=seed)

    if head == "linear":
        model.head.layers[-1].set_weights(fit_linear_head(embeddings, data.y, len(data.classes)))
    else:
        held_out = None if validation is None else (model.encoder.predict(validation.x, verbose=0), validation.y)
        training["steps"] = _fit_paper_head(
            model, embeddings, data.y, held_out, schedule(HEAD_SCHEDULE, 128, 2e-3, frozen)
        )
    if not frozen:
        held_out = None if validation is None else (validation.x, validation.y)
        if augment is None:
            augment = head == "paper" and data.x.shape[2] == CHANNELS
        # The higher rate only pays with augmentation, which keeps the model from learning the wearers by heart.
        whole = schedule(WHOLE_SCHEDULE, 64, 1e-3 if augment else 3e-4, last=True)
        label = "fine-tuning" if verbose else None
        training |= {"augment": augment, "steps": _fit(model, data.x, data.y, held_out, whole, label, augment)}
    model.card = Card.derive(model.encoder, [data], training=training)
    return model


def score(model: Classifier, data: Windows) -> Scores:
    """How well `model` labels `data`. Classes are matched by name."""
    if unseen := sorted({data.classes[c] for c in np.unique(data.y)} - set(model.classes)):
        raise HarZooError(f"The model knows {model.classes}, but the data also has {unseen}.")
    index = np.array([model.classes.index(name) if name in model.classes else -1 for name in data.classes])
    return Scores(index[data.y], model.predict(data.x, verbose=0).argmax(axis=1), model.classes)


Pair = tuple[np.ndarray, np.ndarray]


def _fit_paper_head(model: Classifier, embeddings: np.ndarray, y: np.ndarray, held_out: Pair | None, plan: Plan) -> int:
    """Train on standardised embeddings, which converges much sooner, and fold that into the first layer."""
    mean, std = embeddings.mean(axis=0), embeddings.std(axis=0)
    std += 0.2 * std.mean() + 1e-8
    scaled = None if held_out is None else ((held_out[0] - mean) / std, held_out[1])
    steps = _fit(model.head, (embeddings - mean) / std, y, scaled, plan, None)
    kernel, bias = model.head.layers[1].get_weights()
    model.head.layers[1].set_weights([kernel / std[:, None], bias - (mean / std) @ kernel])
    return steps


def _as_another_wearer(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A little faster or slower, gentler or stronger, and with the device at a slightly different angle."""
    seeds = keras.random.SeedGenerator(int(rng.integers(2**31)))
    varied = augmentations.amplitude(augmentations.pace(x, seeds, spread=0.15), seeds, std=0.15)
    return np.asarray(augmentations.rotation(varied, seeds, spread=0.2))


def _fit(
    model: keras.Model,
    x: np.ndarray,
    y: np.ndarray,
    held_out: Pair | None,
    plan: Plan,
    label: str | None,
    augment: bool = False,
) -> int:
    def draw(rng: np.random.Generator, count: int) -> Pair:
        rows = draw_rows(rng, len(x), count)
        return _as_another_wearer(x[rows], rng) if augment else x[rows], y[rows]

    def error_rate() -> float:
        assert held_out is not None
        return float(np.mean(model.predict(held_out[0], verbose=0).argmax(axis=1) != held_out[1]))

    return train(model, draw, plan, loss=LOSS, validate=error_rate if held_out else None, label=label).steps
