"""data2vec: from a masked window, predict what a slowly following teacher makes of the whole one."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
from keras import ops

from har_zoo import augment, backend
from har_zoo.errors import unknown_name
from har_zoo.layers.base import Tensor, as_float32, dense
from har_zoo.layers.convolution import pointwise
from har_zoo.layers.normalization import standardise
from har_zoo.models import ISPL
from har_zoo.models.encoders import channel_spread, copy_model
from har_zoo.pretraining.base import Pretraining, varied_by
from har_zoo.pretraining.masking import draw_mask, hidden_count
from har_zoo.pretraining.spectrum import SpectrumLoss
from har_zoo.training import Plan, losses

COLLAPSED_BELOW = 0.1  # a spread of 1 is the most that layer-normed targets can have
TARGET_AXES = {"layer": 2, "instance": 1}


class _Settings(NamedTuple):
    mask_ratio: float
    tau: float
    top: int


def _paper_settings(encoder: keras.Model) -> _Settings:
    return _Settings(0.75, 0.998, 2) if isinstance(encoder, ISPL) else _Settings(0.5, 0.9999, 3)


class CollapseWarning(UserWarning):
    """The teacher gives every window nearly the same targets, so the encoder is learning nothing."""


class Data2Vec(Pretraining):
    """data2vec. The log's `target_spread` is how much the targets differ between windows; near zero is a collapse.

    Args:
        encoder: `hart()` or `ispl()`.
        mask_ratio: The share of frames to hide: by default 0.5 for HART and 0.75 for iSPL.
        tau: The share of itself that the teacher keeps at each step: 0.9999 and 0.998.
        top: How many of the teacher's last blocks make the target: 3 and 2.
        beta: Where the Huber loss turns linear.
        target_norm: Standardise each block's output over its features ("layer", as in the paper) or over the
            frames ("instance"), which takes the device's angle out of the targets and leaves the movement.
        spectrum_weight: Of a second loss, for foretelling the window's spectrum from its embedding. The paper has none.
            It also leaves out the encoder's weight penalty.
        augmentations: Names from `har_zoo.augment`. Teacher and student see the same result. The paper has none.

    Example:
        data2vec = har_zoo.pretraining.Data2Vec(har_zoo.models.hart())
        data2vec.compile()
        data2vec.fit(x, batch_size=128, epochs=10)

    Baevski et al., "data2vec: A General Framework for Self-supervised Learning in Speech, Vision and Language",
    2022, https://doi.org/10.48550/arXiv.2202.03555
    """

    TITLE = "data2vec"
    HIDES_FRAMES = MEAN_OF_ROWS = True
    REPORTS = ("target_spread",)

    def __init__(
        self,
        encoder: keras.Model,
        mask_ratio: float | None = None,
        tau: float | None = None,
        top: int | None = None,
        beta: float = 0.5,
        target_norm: str = "layer",
        spectrum_weight: float = 0.0,
        augmentations: Sequence[str] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(encoder, **kwargs)
        if target_norm not in TARGET_AXES:
            raise unknown_name("target_norm", target_norm, TARGET_AXES)
        self.target_axis = TARGET_AXES[target_norm]
        paper = _paper_settings(encoder)
        mask_ratio = paper.mask_ratio if mask_ratio is None else mask_ratio
        self.hidden = hidden_count(encoder, mask_ratio)
        self.tau = paper.tau if tau is None else tau
        self.top, self.beta = top or paper.top, beta
        token_width = encoder.tokenise(ops.zeros((1, *self.window_shape))).shape[-1]
        self.mask_token = self.add_weight((token_width,), "random_normal", name="mask_token")
        self.predictor = dense(self.width, self.width)
        self.augmentations = augment.check_names(augmentations)
        self.spectrum_loss = SpectrumLoss(spectrum_weight, self.width, *self.window_shape) if spectrum_weight else None
        self.teacher = copy_model(encoder)
        self.teacher.trainable = False
        self.configure(mask_ratio=mask_ratio, tau=self.tau, top=self.top, beta=beta, target_norm=target_norm)
        self.configure(spectrum_weight=spectrum_weight, augmentations=list(self.augmentations))

    @classmethod
    def options_for(cls, encoder: keras.Model, plan: Plan) -> dict[str, Any]:
        # The paper's rates suit 350,000 steps. A short run's teacher has to keep up.
        return {"tau": min(_paper_settings(encoder).tau, max(0.9, 1 - 10 / plan.steps))}

    @classmethod
    def departures_for(cls, encoder: keras.Model) -> dict[str, Any]:
        # Layer-normed targets of the top blocks come to describe little but the device's angle.
        own = {"top": 5} if isinstance(encoder, ISPL) else varied_by(encoder, "small_rotation")
        return {"target_norm": "instance", "mask_ratio": 0.25, "spectrum_weight": 1.0, **own}

    def penalty(self) -> Tensor:
        # In time it would clear the convolutions that the spectrum needs.
        return super().penalty() if self.spectrum_loss is None else 0.0

    def targets(self, x: Tensor) -> Tensor:
        levels = self.teacher.encode_tokens(self.teacher.tokenise(x), training=False)[-self.top :]
        total = sum(standardise(as_float32(level), axis=self.target_axis) for level in levels)
        return ops.stop_gradient(standardise(total))

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x = keras.utils.unpack_x_y_sample_weight(data)[0]
        if training:
            x = augment.apply(self.augmentations, x, self.seeds, channel_spread(self.encoder))
        tokens, targets = as_float32(self.encoder.tokenise(x)), self.targets(x)
        mask = draw_mask(tokens, self.hidden, self.seeds)
        blank = self.mask_token + (self.encoder.frames.positions if self.encoder.frames else 0.0)
        encoded = self.encoder.encode_tokens(ops.where(mask[..., None] > 0, blank, tokens), training)[-1]
        predicted = as_float32(pointwise(self.predictor, encoded))
        loss = losses.masked_mean(losses.huber(predicted - targets, self.beta), mask)
        if self.spectrum_loss is not None:
            loss += self.spectrum_loss(encoded, self.encoder.scaling(x))
        return {"loss": loss, "target_spread": ops.sqrt(ops.mean(ops.var(targets, axis=0)))}

    def after_update(self) -> None:
        backend.blend_into(self.teacher.weights, self.encoder.weights, self.tau)

    def review(self, logs: dict[str, float]) -> dict[str, Any]:
        spread = logs["target_spread"]
        if spread < COLLAPSED_BELOW:
            advice = "Raise tau or lower the learning rate."
            warnings.warn(f"data2vec has collapsed: target_spread is {spread:.3f}. {advice}", CollapseWarning, 3)
        return {"collapsed": spread < COLLAPSED_BELOW}

    def fit(self, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        history = super().fit(*args, **kwargs)
        if history.epoch:
            self.review({name: values[-1] for name, values in history.history.items()})
        return history
