"""data2vec: from a masked window, predict what a slowly following teacher makes of the whole one."""

import warnings
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from har_zoo import losses
from har_zoo.errors import unknown_name
from har_zoo.layers.base import Tensor, dense
from har_zoo.layers.convolution import pointwise
from har_zoo.layers.normalization import standardise
from har_zoo.models import ISPL
from har_zoo.models.base import copy_model
from har_zoo.models.objective import Objective
from har_zoo.pretraining.masking import draw_mask, hidden_count

COLLAPSED_BELOW = 0.1  # a spread of 1 is the most that layer-normed targets can have
TARGET_AXES = {"layer": 2, "instance": 1}


class CollapseWarning(UserWarning):
    """The teacher gives every window nearly the same targets, so the encoder is learning nothing."""


def warn_of_collapse(spread: float) -> bool:
    if collapsed := spread < COLLAPSED_BELOW:
        advice = "Raise tau or lower the learning rate."
        warnings.warn(f"data2vec has collapsed: target_spread is {spread:.3f}. {advice}", CollapseWarning, 3)
    return collapsed


@keras.saving.register_keras_serializable("har_zoo")
class Data2Vec(Objective):
    """Defaults for HART: `mask_ratio` 0.5, `tau` 0.9999, `top` 3 blocks. For iSPL: 0.75, 0.998 and 2.

    `target_norm` standardises each block's output over its features ("layer", as in the paper) or over the frames
    ("instance"), which takes the device's angle out of the targets and leaves the movement.
    The log's `target_spread` is how much the targets differ between windows; near zero is a collapse.
    """

    REPORTS = ("target_spread",)

    def __init__(
        self,
        encoder: keras.Model,
        mask_ratio: float | None = None,
        tau: float | None = None,
        top: int | None = None,
        beta: float = 0.5,
        target_norm: str = "layer",
        **kwargs: Any,
    ) -> None:
        super().__init__(encoder, **kwargs)
        self.remember(locals())
        if target_norm not in TARGET_AXES:
            raise unknown_name("target_norm", target_norm, TARGET_AXES)
        self.target_axis = TARGET_AXES[target_norm]
        defaults = (0.75, 0.998, 2) if isinstance(encoder, ISPL) else (0.5, 0.9999, 3)
        self.hidden = hidden_count(encoder, defaults[0] if mask_ratio is None else mask_ratio)
        self.tau, self.top, self.beta = defaults[1] if tau is None else tau, top or defaults[2], beta
        token_width = encoder.tokenise(ops.zeros((1, *self.window_shape))).shape[-1]
        self.mask_token = self.add_weight((token_width,), "random_normal", name="mask_token")
        self.predictor = dense(self.width, self.width)
        self.teacher = copy_model(encoder)
        self.teacher.trainable = False

    def targets(self, x: Tensor) -> Tensor:
        levels = self.teacher.encode_tokens(self.teacher.tokenise(x), training=False)[-self.top :]
        return ops.stop_gradient(standardise(sum(standardise(level, axis=self.target_axis) for level in levels)))

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x = keras.utils.unpack_x_y_sample_weight(data)[0]
        tokens, targets = self.encoder.tokenise(x), self.targets(x)
        mask = draw_mask(tokens, self.hidden, self.seeds)
        blank = self.mask_token + (self.encoder.frames.positions if self.encoder.frames else 0.0)
        encoded = self.encoder.encode_tokens(ops.where(mask[..., None] > 0, blank, tokens), training)[-1]
        return {
            "loss": losses.masked_mean(losses.huber(pointwise(self.predictor, encoded) - targets, self.beta), mask),
            "target_spread": ops.sqrt(ops.mean(ops.var(targets, axis=0))),
        }

    def after_update(self) -> None:
        def follow(strategy: tf.distribute.Strategy) -> None:
            for slow, fast in zip(self.teacher.weights, self.encoder.weights, strict=True):
                strategy.extended.update(
                    slow.value, lambda old, new: old.assign(self.tau * old + (1 - self.tau) * new), (fast.value,)
                )

        tf.distribute.get_replica_context().merge_call(follow)

    def fit(self, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        history = super().fit(*args, **kwargs)
        warn_of_collapse(history.history.get("target_spread", [1.0])[-1])
        return history
