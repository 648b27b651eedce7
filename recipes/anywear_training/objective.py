"""What anywear is trained for: that a linear head, fitted to a few of its embeddings, names the rest."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from anywear_training.episodes import EPISODE, SHOTS, WAYS
from har_zoo.layers.base import Tensor, constant, unit_length
from har_zoo.models import Anywear
from har_zoo.pretraining.anywhere import accepted_labels
from har_zoo.training.linear import RIDGE_FLOOR, RIDGE_PER_LABEL
from har_zoo.training.objective import Objective

ONE_HOT = np.repeat(np.eye(WAYS), SHOTS, axis=0)


def left_out_answers(gram: Tensor) -> Tensor:
    """For each window of each episode, the answer of a ridge regression on all the others.

    It is the discriminant that `finetune` fits, at the same shrinkage, in a form that needs one small inverse.
    """
    trace = ops.sum(gram * constant(np.eye(EPISODE), gram), axis=(1, 2), keepdims=True)
    ridge = RIDGE_FLOOR + RIDGE_PER_LABEL / (SHOTS - 1)
    inverse = ops.inv(gram / (trace + 1e-9) + constant(ridge * np.eye(EPISODE) + 1 / EPISODE, gram))
    own = ops.sum(inverse * constant(np.eye(EPISODE), gram), axis=2, keepdims=True)
    return constant(ONE_HOT, gram) - inverse @ constant(ONE_HOT, gram) / own


class FewLabels(Objective):
    """The loss of the `episodes` that begin each batch. With `classes`, also that of a cosine classifier."""

    REPORTS = ("episode_accuracy",)

    def __init__(
        self, encoder: Anywear, episodes: int, classes: Sequence[str] = (), weight: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(encoder, **kwargs)
        self.episodes, self.accepts, self.weight = episodes, accepted_labels(classes), weight
        self.log_sharpness = self.add_weight((), keras.initializers.Constant(1.9), name="log_sharpness")
        if classes:
            self.prototypes = self.add_weight((len(classes), encoder.features.widths["activity"]), name="prototypes")
        self.configure(episodes=episodes, classes=list(classes), weight=weight)

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x, y, _ = keras.utils.unpack_x_y_sample_weight(data)
        (network,) = self.encoder.features.networks
        blocks = network.blocks(x, training)
        z = network.gain(ops.concatenate(blocks, axis=1))[: self.episodes * EPISODE]
        z = ops.reshape(z, (self.episodes, EPISODE, self.width))
        z = z - ops.mean(z, axis=1, keepdims=True)
        answers, truth = left_out_answers(z @ ops.transpose(z, (0, 2, 1))), constant(ONE_HOT, z)
        loss = -ops.mean(ops.sum(truth * ops.log_softmax(answers * ops.exp(self.log_sharpness)), axis=2))
        if len(self.accepts):
            log_chance = ops.log_softmax(12 * blocks[0] @ ops.transpose(unit_length(self.prototypes)))
            accepted = ops.take(self.accepts, ops.maximum(y, 0), axis=0)
            right = ops.logsumexp(log_chance - 1e4 * (1 - accepted), axis=1)
            smoothed = 0.9 * right + 0.1 * ops.mean(log_chance, axis=1)
            loss = self.weight * loss - ops.mean(smoothed * ops.cast(y >= 0, "float32"))
        is_right = ops.argmax(answers, axis=2) == ops.argmax(truth, axis=1)
        return {"loss": loss, "episode_accuracy": ops.mean(ops.cast(is_right, "float32"))}
