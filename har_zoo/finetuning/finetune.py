"""Trains a classifier from an encoder and labelled windows."""

from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo import augment as augmentations
from har_zoo.contract import CHANNELS
from har_zoo.datasets import Windows
from har_zoo.errors import HarZooError, unknown_name
from har_zoo.finetuning.embeddings import embeddings_of
from har_zoo.finetuning.heads import fit_linear_head, fit_paper_head
from har_zoo.finetuning.novelty import DIRECTIONS, fit_novelty
from har_zoo.hub.card import Card
from har_zoo.hub.store import as_model, current_card
from har_zoo.models import Classifier
from har_zoo.models.anywear import Anywear, FirstAnywear
from har_zoo.models.classifier import HIDDEN, encoder_of
from har_zoo.models.encoders import copy_model, suited_to
from har_zoo.training import Plan, seeded
from har_zoo.training.labelled import fit_to_labels

HEADS = ("paper", "linear")


@dataclass(frozen=True)
class Stage:
    """The defaults of one stage of training. Within its bounds, a tiny set still converges and a huge one ends."""

    epochs: int
    fewest_steps: int
    most_steps: int
    batch_size: int
    learning_rate: float

    def plan(self, windows: int, seed: int, epochs: int | None = None) -> Plan:
        batch_size = min(self.batch_size, windows)
        per_epoch = -(-windows // batch_size)
        if epochs is None:
            steps = int(np.clip(self.epochs * per_epoch, self.fewest_steps, self.most_steps))
        else:
            steps = epochs * per_epoch
        return Plan(steps, batch_size, self.learning_rate, decay=True, round_steps=max(per_epoch, 20), seed=seed)


HEAD_STAGE = Stage(epochs=30, fewest_steps=150, most_steps=6000, batch_size=128, learning_rate=2e-3)
WHOLE_STAGE = Stage(epochs=10, fewest_steps=60, most_steps=4000, batch_size=64, learning_rate=3e-4)
# The higher rate only pays with augmentation, which keeps the model from learning the wearers by heart.
AUGMENTED_STAGE = replace(WHOLE_STAGE, learning_rate=1e-3)


def finetune(
    encoder: Any,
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
    """A trained classifier on a copy of `encoder`. Its head is trained first, on embeddings that are computed once.

    It also learns what its windows are like, so that its timelines say "unknown" for anything else.

    Args:
        encoder: A Keras model, a hub name or a folder. Given a classifier, this takes its encoder.
        data: Labelled windows at the encoder's rate.
        validation: With it, the epoch that scores best there is kept. Its classes are matched by name.
        frozen: Unless so, the whole model is trained after the head.
        head: "paper" has a hidden layer. "linear" is the default for anywear.
        epochs, plan: Either sets the length of the last stage.
        augment: Vary the windows while the whole model trains. It is the default with the paper's head.
        seed: It fixes this call, and no generator outside it.
        verbose: Show progress.

    Example:
        model = har_zoo.finetune(har_zoo.load_pretrained("anywear"), train, validation)
    """
    start = as_model(encoder)
    encoder = encoder_of(start)
    head = head or default_head(encoder)
    if head not in HEADS:
        raise unknown_name("head", head, HEADS)
    if len(present := np.unique(data.y)) < 2:
        raise HarZooError(f"Fine-tuning needs at least two classes, not {[data.classes[c] for c in present]}.")
    data = suited_to(encoder, data)
    validation = suited_to(encoder, validation.in_classes(data.classes)) if validation else None
    with seeded(seed):
        hidden = HIDDEN if head == "paper" else 0
        model = Classifier(copy_model(encoder), data.classes, hidden, novelty=DIRECTIONS)
    model.encoder.trainable = not frozen
    training: dict[str, object] = {"method": "fine-tuning", "frozen": frozen, "head": head, "seed": seed}

    def last_plan(stage: Stage) -> Plan:
        return replace(plan, seed=seed) if plan else stage.plan(len(data), seed, epochs)

    embeddings = embeddings_of(model.encoder, data.x)
    if head == "linear":
        model.head.set_weights(fit_linear_head(embeddings, data.y, len(data.classes)))
    else:
        held_out = (model.encoder.predict(validation.x, verbose=0), validation.y) if validation else None
        head_plan = last_plan(HEAD_STAGE) if frozen else HEAD_STAGE.plan(len(data), seed)
        training["steps"] = fit_paper_head(model.head, embeddings[:], data.y, held_out, head_plan)
    if not frozen:
        if augment is None:
            augment = head == "paper" and data.x.shape[2] == CHANNELS
        training["augment"] = augment
        training["steps"] = fit_to_labels(
            model,
            data.x,
            data.y,
            held_out=(validation.x, validation.y) if validation else None,
            plan=last_plan(AUGMENTED_STAGE if augment else WHOLE_STAGE),
            vary=_as_another_wearer if augment else None,
            label="fine-tuning" if verbose else None,
        )
        embeddings = embeddings_of(model.encoder, data.x)
    assert model.novelty is not None
    fit_novelty(model.novelty, embeddings, data)
    unrecorded = current_card(start).unrecorded_training
    model.card = model.encoder.card = Card.derive(start, [data], training=training, unrecorded_training=unrecorded)
    return model


def default_head(encoder: keras.Model) -> str:
    return "linear" if isinstance(encoder, Anywear | FirstAnywear) else "paper"


def _as_another_wearer(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A little faster or slower, gentler or stronger, and with the device at a slightly different angle."""
    seeds = keras.random.SeedGenerator(int(rng.integers(2**31)))
    paced = augmentations.pace(ops.convert_to_tensor(x), seeds, spread=0.15)
    varied = augmentations.amplitude(paced, seeds, std=0.15)
    return ops.convert_to_numpy(augmentations.rotation(varied, seeds, spread=0.2))
