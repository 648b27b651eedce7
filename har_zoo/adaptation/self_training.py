"""`adapt`: a small anywear trained on the sources, whose head is then refitted to the target's own structure."""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import softmax

from har_zoo import contract
from har_zoo.adaptation import pseudo_labels
from har_zoo.adaptation.domains import Domains, Sources
from har_zoo.adaptation.pose import pose_likelihood
from har_zoo.datasets import Windows
from har_zoo.errors import HarZooError
from har_zoo.models import Classifier
from har_zoo.models.anywear import FirstAnywear
from har_zoo.pretraining import WornAnywhere
from har_zoo.training import Plan, draw_evenly, seeded, train
from har_zoo.training.linear import ABSENT, discriminant, softmax_regression

STAGES = ((48, 2), (64, 1), (96, 2), (96, 2), (128, 2))
AUGMENTATIONS = ("pace", "amplitude", "mirror")
STEPS = 600
NETWORK_SHARE = 0.7  # of the evidence; the rest is a discriminant on the spectrum, which shifts less between positions
SOURCE_SAMPLE, TARGET_SAMPLE = 3000, 8000


def adapt(source: Sources, target_x: Any, *, seed: int = 0, verbose: bool = False) -> Classifier:
    """A classifier for the target, from labelled windows of 3, 6 or 9 channels.

    It trains from scratch and reads no target label. If the target is too uneven to adapt to safely, the
    model is the source's own; `model.card.training["adapted"]` says which.

    Args:
        source: Labelled Windows, or a list or dict of them.
        target_x: Unlabelled windows of the same shape and rate.
        seed: It fixes this call, and no generator outside it.
        verbose: Show progress.

    Example:
        model = har_zoo.adapt(source, target.x)
    """
    domains = Domains(source, target_x)
    return SourceModel(domains, seed, verbose).adapted(domains)


class SourceModel:
    """What the sources alone give. It can be adapted to any number of targets."""

    def __init__(self, domains: Domains, seed: int = 0, verbose: bool = False, steps: int = STEPS) -> None:
        self.classes, self.present = domains.source.classes, np.unique(domains.source.y)
        if len(self.present) < 2:
            raise HarZooError("The sources need windows of at least two classes.")
        self.source = source = domains.source.only([self.classes[c] for c in self.present])
        self.plan = Plan(steps, 96, 4e-3, decay=True, weight_decay=0.1, seed=seed)
        for x in (source.x, domains.target):
            contract.check_units(x)
        # A sensor that the target lacks is of no use to learn from.
        source.x[:, :, ~domains.target.any(axis=(0, 1))] = 0
        network, kernel = _train_network(source, self.plan, verbose)
        sample = source.draw(SOURCE_SAMPLE // len(source.classes) + 1, seed)
        with seeded(seed):
            self.encoder = network.with_descriptors(sample.x[::6])
        spectral = np.isin(self.encoder.features.block_names(), ["spectrum", "shape"])
        features = self.encoder.predict(sample.x, verbose=0)[:, spectral].astype(np.float64)
        spectral_kernel, bias = discriminant(features, np.eye(len(source.classes))[sample.y], 1.0)
        self.kernel, self.bias = np.zeros((self.encoder.output_shape[1], len(bias))), (1 - NETWORK_SHARE) * bias
        self.kernel[: len(kernel)], self.kernel[spectral] = (
            NETWORK_SHARE * kernel,
            (1 - NETWORK_SHARE) * spectral_kernel,
        )

    def unadapted(self) -> Classifier:
        return self._classifier(self.kernel, self.bias)

    def adapted(self, domains: Domains) -> Classifier:
        rng = np.random.default_rng(self.plan.seed)
        x = domains.target[rng.permutation(len(domains.target))[:TARGET_SAMPLE]]
        embeddings = self.encoder.predict(x, verbose=0)
        logits, kernel, bias = embeddings @ self.kernel + self.bias, self.kernel, self.bias
        # Self-training splits a class that dominates the target, and learns nothing from a handful of windows.
        if safe := len(x) >= 10 * len(bias) and pseudo_labels.imbalance(logits) < pseudo_labels.MAX_IMBALANCE:
            chances = softmax(logits, axis=1)
            chances = pseudo_labels.normalise(chances * pose_likelihood(self.source, x, chances, rng))
            kernel, bias = softmax_regression(
                embeddings, pseudo_labels.refine_labels(embeddings, chances), 0.05, (kernel, bias)
            )
        model = self._classifier(kernel, bias)
        model.card = domains.card(None, {"method": "adapt", "adapted": bool(safe), **asdict(self.plan)})
        return model

    def _classifier(self, kernel: np.ndarray, bias: np.ndarray) -> Classifier:
        with seeded(self.plan.seed):
            model = Classifier(self.encoder, self.classes, hidden=0)
        spread = np.eye(len(self.classes))[self.present]
        model.head.set_weights([kernel @ spread, bias @ spread + ABSENT * (1 - spread.sum(axis=0))])
        return model


def _train_network(source: Windows, plan: Plan, verbose: bool) -> tuple[FirstAnywear, np.ndarray]:
    field = float(np.median(np.linalg.norm(source.x[:, 0, 6:], axis=1))) or 1.0
    with seeded(plan.seed):
        network = FirstAnywear(source.x.shape[1], source.x.shape[2], source.rate, False, STAGES, field)
        objective = WornAnywhere(network, source.classes, AUGMENTATIONS)
    groups = [np.flatnonzero(source.y == c) for c in range(len(source.classes))]

    def draw(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        rows = draw_evenly(rng, groups, count)
        return source.x[rows], source.y[rows]

    train(objective, draw, plan, label="training on the sources" if verbose else None)
    return network, np.asarray(objective.head_kernel())
