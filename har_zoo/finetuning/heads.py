"""Fits a classifier's head to embeddings that are already computed."""

import numpy as np
from scipy import optimize
from scipy.special import log_softmax

from har_zoo.models.classifier import Head
from har_zoo.training import Plan
from har_zoo.training.labelled import Pair, fit_to_labels
from har_zoo.training.linear import ABSENT, Linear, Rows, ridge_discriminant

DOUBT, SCALING_SAMPLE = 0.02, 5000


def fit_linear_head(embeddings: Rows, y: np.ndarray, classes: int) -> Linear:
    """`ridge_discriminant`. It is far too sure of itself, so its logits are scaled to fit softened labels."""
    kernel, bias = ridge_discriminant(embeddings, y, classes)
    present = np.bincount(y, minlength=classes) > 0
    rows = np.random.default_rng(0).permutation(len(y))[:SCALING_SAMPLE]
    logits = (embeddings[rows] @ kernel + bias)[:, present]
    softened = (1 - DOUBT) * (y[rows, None] == np.flatnonzero(present)) + DOUBT / present.sum()

    def loss(log_scale: float) -> float:
        return -np.sum(softened * log_softmax(np.exp(log_scale) * logits, axis=1))

    scale = np.exp(optimize.minimize_scalar(loss, bounds=(-12, 2)).x)
    return scale * kernel, np.where(present, scale * bias, ABSENT)


def fit_paper_head(head: Head, embeddings: np.ndarray, y: np.ndarray, held_out: Pair | None, plan: Plan) -> int:
    """Train on standardised embeddings, which converges much sooner, and fold that into the first layer."""
    mean, std = embeddings.mean(axis=0), embeddings.std(axis=0)
    std += 0.2 * std.mean() + 1e-8
    scaled = None if held_out is None else ((held_out[0] - mean) / std, held_out[1])
    steps = fit_to_labels(head, (embeddings - mean) / std, y, scaled, plan)
    first = head.get_layer("hidden")
    kernel, bias = first.get_weights()
    first.set_weights([kernel / std[:, None], bias - (mean / std) @ kernel])
    return steps
