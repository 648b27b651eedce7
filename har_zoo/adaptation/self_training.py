"""`adapt`: a linear head on anywear, fitted to the sources and then to the target's own structure."""

import os
import sys
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from har_zoo import contract
from har_zoo.adaptation import refitting
from har_zoo.adaptation.domains import Domains, Sources, as_list
from har_zoo.adaptation.mounting import find_mounting
from har_zoo.adaptation.refitting import Settings
from har_zoo.datasets import Windows
from har_zoo.datasets.copies import continuous_runs
from har_zoo.errors import HarZooError
from har_zoo.hub.store import as_model
from har_zoo.models import Anywear, Classifier
from har_zoo.models.anywear.model import POSED_BLOCKS
from har_zoo.models.classifier import encoder_of
from har_zoo.models.encoders import copy_model
from har_zoo.training import seeded
from har_zoo.training.linear import ABSENT, Linear, moments_of, ridge_discriminant

SOURCE_SAMPLE, TARGET_SAMPLE, PROBES = 6000, 6000, 64
STRETCH = 30  # a long recording is sampled in this many consecutive windows at a time
LONGEST_WINDOW_S = 60


class NotAdaptedWarning(UserWarning):
    """`adapt` judged that the target holds too little to adapt to safely."""


def adapt(
    source: Sources, target_x: Any, *, seed: int = 0, verbose: bool = False, encoder: Any = "anywear"
) -> Classifier:
    """A classifier for the target, from labelled windows of 3, 6 or 9 channels. It reads no target label.

    Where it does not adapt to the target, it warns and says why. `model.card.training` records what was done.

    Args:
        source: Labelled Windows, or a list or dict of them.
        target_x: Unlabelled windows of the same shape and rate, or the path of recordings. The order in time is
            used for recordings and for Windows, and not for a bare array.
        seed: It fixes this call, and no generator outside it.
        verbose: Say what was found.
        encoder: A trained anywear, by name, folder or model.

    Example:
        model = har_zoo.adapt(source, target.x)
    """
    if isinstance(target_x, str | os.PathLike):
        from har_zoo.recordings import read_unlabelled

        target_x = read_unlabelled(target_x, length=as_list(source)[0].x.shape[1], verbose=verbose)
    model = TargetFit(Domains(source, target_x), encoder, seed).classifier()
    found = model.card.training
    if verbose:
        print(account_of(found), file=sys.stderr)
    elif not found["adapted"]:
        warnings.warn(account_of(found), NotAdaptedWarning, 2)
    return model


def account_of(found: dict[str, Any]) -> str:
    """What `adapt` did, from the `training` on its model's card."""
    turning = " The target's device is worn another way round, which the model undoes." if found["turned"] else ""
    if found["adapted"]:
        return f"Adapted: the head discounts the ways in which the target differs from the sources.{turning}"
    return f"Not adapted: the head is the sources' own, since {found['reason']}.{turning}"


class TargetFit:
    """The sources' discriminants on a trained anywear, and the target's mounting and embeddings."""

    def __init__(self, domains: Domains, encoder: Any = "anywear", seed: int = 0) -> None:
        self.domains, self.seed, self.rng = domains, seed, np.random.default_rng(seed)
        self.classes, self.present = domains.source.classes, np.unique(domains.source.y)
        if len(self.present) < 2:
            raise HarZooError("The sources need windows of at least two classes.")
        source = domains.source.draw(SOURCE_SAMPLE // len(self.present) + 1, seed)
        for x in (source.x, domains.target):
            contract.check_units(x)
        self.start = encoder_of(as_model(encoder))
        self.encoder = _bridged(self.start, source, domains.target)

        embeddings, y = self.encoder.predict_vetted(source.x), np.searchsorted(self.present, source.y)
        self.is_posed = np.isin(self.encoder.block_names(), POSED_BLOCKS)
        self.source = moments_of(embeddings, y, len(self.present))
        self.whole = self.source.discriminant()
        kernel, bias = ridge_discriminant(embeddings[:, ~self.is_posed], y, len(self.present))
        self.angle_free = np.zeros_like(self.whole[0]), bias
        self.angle_free[0][~self.is_posed] = kernel

        group = source.device * len(self.present) + y
        self.mounting = find_mounting(self._pose_of, self._probes(), embeddings[:, self.is_posed], group)
        rows, self.run = self._target_sample()
        self.target = self.encoder.predict_vetted(domains.target[rows] @ self.mounting.axes)

    def source_head(self, settings: Settings) -> Linear:
        blended = refitting.blend(self.whole, self.angle_free, settings.pose_share)
        return refitting.softened(blended, settings.temperature)

    def head(self, settings: Settings) -> tuple[Linear, str]:
        """For the classes that the sources have, and if it is their own, the reason."""
        start = self.source_head(settings)
        evidence = self.target @ start[0] + start[1]
        counts = refitting.class_counts(evidence)
        if (count := refitting.windows_a_class(counts)) < settings.fewest_to_adapt:
            return start, (
                f"beside its commonest activity the target has about {count} windows a class, and "
                f"{settings.fewest_to_adapt} are needed. Record more of the other activities"
            )
        shifts = refitting.class_shifts(self.source, self.target, evidence, self.run, settings)
        discounting = refitting.discounting(self.source, shifts, settings)
        kernel, bias = refitting.blend(start, discounting, settings.source_share)
        if not refitting.is_worth_refitting(counts, self.mounting.gap, settings):
            return (kernel, bias), ""
        change = refitting.target_discriminant(self.target, self.target @ kernel + bias, self.run, settings)
        return (kernel + change[0], bias + change[1]), ""

    def classifier(self) -> Classifier:
        (kernel, bias), reason = self.head(Settings())
        with seeded(self.seed):
            model = Classifier(copy_model(self.encoder), self.classes, hidden=0)
        axes = model.encoder.get_layer("bridge").axes
        axes.assign(self.mounting.axes @ axes.numpy())
        spread = np.eye(len(self.classes))[self.present]
        model.head.set_weights([kernel @ spread, bias @ spread + ABSENT * (1 - spread.sum(axis=0))])
        found = {"adapted": not reason, "reason": reason, "turned": self.mounting.is_turned}
        found |= {"gap": round(self.mounting.gap, 2), "in_order": self.run is not None, "seed": self.seed}
        card = self.domains.card(self.start, {"method": "adapt", **found})
        if not axes.numpy()[:, 3:].any():
            card = replace(card, input=card.input | {"gyroscope": "unused"})
        model.card = model.encoder.card = card
        return model

    def _pose_of(self, x: np.ndarray) -> np.ndarray:
        return self.encoder.predict_vetted(x)[:, self.is_posed]

    def _probes(self) -> np.ndarray:
        """Target windows, about as many of each activity, so that a common one does not decide alone."""
        x = self.domains.target[self.rng.permutation(len(self.domains.target))[: 10 * PROBES]]
        guess = (self.encoder.predict_vetted(x) @ self.angle_free[0] + self.angle_free[1]).argmax(axis=1)
        chances = 1 / (np.bincount(guess)[guess] + refitting.FEW)
        return x[self.rng.choice(len(x), min(PROBES, len(x)), replace=False, p=chances / chances.sum())]

    def _target_sample(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Rows of the target and, if its order is known, the unbroken run that each is in."""
        count = len(self.domains.target)
        run = continuous_runs(self.domains.target) if self.domains.target_has_order else None
        if run is None or run[-1] == count - 1:
            return self.rng.permutation(count)[:TARGET_SAMPLE], None
        stretches = self.rng.permutation(-(-count // STRETCH))[: TARGET_SAMPLE // STRETCH]
        rows = np.flatnonzero(np.isin(np.arange(count) // STRETCH, stretches))
        return rows, run[rows] + np.r_[0, np.cumsum(np.diff(rows) > 1)]


def _bridged(trained: Any, source: Windows, target: np.ndarray) -> Anywear:
    """`trained` for windows like these. A sensor that either domain lacks would only tell them apart."""
    if not isinstance(trained, Anywear) or not set(POSED_BLOCKS) < set(trained.block_names()):
        raise HarZooError("adapt needs a whole anywear as its encoder. For others, use har_zoo.adaptation.MMD.")
    length, channels = source.x.shape[1:]
    if not 16 / contract.RATE <= length / source.rate <= LONGEST_WINDOW_S:
        raise HarZooError(f"adapt takes windows of 0.32 to {LONGEST_WINDOW_S} s, not {length / source.rate:g} s.")
    shape = {"length": length, "channels": channels, "rate": source.rate, "bridged": True, "card": None}
    with seeded(0):
        encoder = Anywear.from_config(trained.get_config() | shape)
    encoder.features.set_weights(trained.features.get_weights())
    if not (source.x[:, :, 3:6].any() and target[:, :, 3:6].any()):
        acceleration_alone = np.eye(channels, contract.CHANNELS) * (np.arange(contract.CHANNELS) < 3)
        encoder.get_layer("bridge").axes.assign(acceleration_alone)
    return encoder
