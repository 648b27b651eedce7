"""Turns anywear's upright network into the ready classifier, anywear_activity."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from anywear_training.corpus import load_corpus
from anywear_training.mixture import CLASSES, LABELS, Mixture
from har_zoo.hub.card import Card
from har_zoo.models import Anywear, Classifier
from har_zoo.pretraining import WornAnywhere
from har_zoo.training import Plan, seeded, train

# They scale and shift the logits. Like every design choice, they were made on the scoring datasets' non-test subjects.
SHARPNESS = 1.15
PRIORS = {"walking": 0.7, "running": 1.0, "upstairs": 0.4}


def train_classifier(upright: Anywear, sources: Sequence[str], steps: int, work: Path) -> Classifier:
    corpus = load_corpus(sources)
    with seeded(0):
        network = Anywear(descriptors=False, early_stages=False)
        objective = WornAnywhere(network, LABELS, augmentations=())
        model = Classifier(network, CLASSES, hidden=0)
    (own,), (trained,) = network.features.networks, upright.features.networks
    own.trunk.set_weights(trained.trunk.get_weights())
    own.gain.set_weights([np.zeros(own.trunk.width)])
    own.gain.trainable = False  # the head is trained on embeddings of unit length
    plan = Plan(steps, learning_rate=2e-3, decay=True, weight_decay=0.1)
    progress = train(objective, Mixture(corpus), plan, checkpoints=work / "checkpoints", data=[corpus.x])
    kernel = np.asarray(objective.head_kernel())[:, : len(CLASSES)]
    model.head.set_weights([SHARPNESS * kernel, np.array([PRIORS.get(name, 0.0) for name in CLASSES])])
    model.set_weights([weight.astype("float16") for weight in model.get_weights()])  # score what ships
    training = {"method": "WornAnywhere", **asdict(plan), "core_seconds": round(progress.core_seconds)}
    training["upright"] = upright.card.training
    model.card = Card(base="anywear", input=upright.card.input, datasets=corpus.datasets, training=training)
    return model
