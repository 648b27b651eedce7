"""Trains anywear's two networks, each by itself and once, and keeps them for the cells that share them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from filelock import FileLock

import har_zoo
from anywear_training.corpus import load_corpus
from anywear_training.episodes import EPISODE, Episodes, class_names
from anywear_training.objective import FewLabels
from anywear_training.singles import WithSingles
from grid.cells import digest
from har_zoo import contract, datasets
from har_zoo.hub.card import Card
from har_zoo.models import Anywear
from har_zoo.training import Plan, seeded, train

NETWORKS = ("upright", "device")
SINGLES, UPRIGHT_EPISODE_WEIGHT, DEVICE_EPISODES = 104, 0.3, 4
# The networks are trained apart, so neither knows its weight beside the other. Chosen on non-test subjects.
VARIANCES = {"activity": 0.4, "early_stages": 0.5, "spectrum": 1.3, "axes": 0.15, "device": 2.4}


def trained_network(network: str, sources: Sequence[str], steps: int, work: Path) -> Anywear:
    """One of `NETWORKS`, trained on `sources` less their test subjects."""
    folder = work / f"anywear-{network}-{digest({'sources': list(sources), 'steps': steps})}"
    work.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            har_zoo.save_pretrained(_train(network, sources, steps, work), folder)
    return har_zoo.load_pretrained(folder)


def _train(network: str, sources: Sequence[str], steps: int, work: Path) -> Anywear:
    corpus = load_corpus(sources)
    with seeded(0):
        if network == "upright":
            model, draw = Anywear(descriptors=False), WithSingles(corpus, 1, SINGLES)
            objective, batch_size = FewLabels(model, 1, class_names(corpus), UPRIGHT_EPISODE_WEIGHT), EPISODE + SINGLES
        else:
            model, draw = Anywear(stages=()), Episodes(corpus)
            objective, batch_size = FewLabels(model, DEVICE_EPISODES), DEVICE_EPISODES * EPISODE
    plan = Plan(steps, batch_size, learning_rate=3e-3, decay=True, weight_decay=0.1 if network == "upright" else 0.05)
    progress = train(objective, draw, plan, checkpoints=work / "checkpoints", data=[corpus.x], label=network)
    training = {**asdict(plan), "core_seconds": round(progress.core_seconds), **progress.logs}
    model.card = Card(input=contract.describe(), datasets=corpus.datasets, training=training)
    return model


def trained_anywear(sources: Sequence[str], steps: Mapping[str, int], work: Path) -> Anywear:
    """Both networks side by side, with each block at its share of the embedding's variance."""
    parts = [trained_network(name, sources, steps[name], work) for name in NETWORKS]
    with seeded(0):
        model = Anywear()
    for own, part in zip(model.features.networks, parts, strict=True):
        own.set_weights(part.features.get_weights())
    sample = np.concatenate(
        [datasets.load(name, "all", step=512).without_test_subjects().draw(20).x for name in sources]
    )
    variance, block = model.predict_vetted(sample).var(axis=0), model.block_names()
    log_scale = np.zeros(len(block))
    for name, share in VARIANCES.items():
        log_scale[block == name] = np.log(share / variance[block == name].sum()) / 2
    for own, change in zip(model.features.networks, np.split(log_scale, [parts[0].output_shape[1]])):
        own.gain.log_gain.assign_add(change.astype(np.float32))
    model.set_weights([weight.astype("float16") for weight in model.get_weights()])  # score what ships
    training = {"method": "episodes", **{name: part.card.training for name, part in zip(NETWORKS, parts)}}
    training["core_seconds"] = sum(part.card.training["core_seconds"] for part in parts)
    model.card = Card(input=contract.describe(), datasets=parts[0].card.datasets, training=training)
    return model
