"""How anywear learns: labels from every position, under the ways in which wearers and devices differ."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo import augment
from har_zoo.layers.base import Tensor, unit_length
from har_zoo.training import losses
from har_zoo.training.objective import Objective

AUGMENTATIONS = ("pace", "low_rate", "amplitude", "no_gyroscope", "mirror")
# Labels that stand for any of several classes.
COARSE_LABELS = {"stairs": ("upstairs", "downstairs")}


def _meanings(label: str, classes: Sequence[str]) -> Sequence[str]:
    """The classes that count as right for `label`."""
    finer = COARSE_LABELS.get(label, ())
    return finer if finer and set(finer) <= set(classes) else (label,)


def accepted_labels(classes: Sequence[str]) -> np.ndarray:
    """A row for each label, with 1 at the classes that count as right for it."""
    return np.array([[name in _meanings(label, classes) for name in classes] for label in classes], np.float32)


class WornAnywhere(Objective):
    """A cosine classifier on augmented windows.

    Args:
        encoder: Any Keras model from windows to embeddings.
        classes: Their names. "stairs" counts as right for "upstairs" or "downstairs" where both are among them.
        augmentations: Names from `har_zoo.augment`.
        contrast: The weight of an added SimCLR term.
        sharpness: The logit of a cosine of 1.
        smoothing: Of the labels.

    Example:
        objective = har_zoo.pretraining.WornAnywhere(har_zoo.models.anywear(descriptors=False), data.classes)
        objective.compile()
        objective.fit(data.x, data.y)
    """

    def __init__(
        self,
        encoder: keras.Model,
        classes: Sequence[str],
        augmentations: Sequence[str] = AUGMENTATIONS,
        contrast: float = 0.0,
        sharpness: float = 12.0,
        smoothing: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(encoder, **kwargs)
        self.augmentations, self.contrast = augment.check_names(augmentations), contrast
        self.prototypes = self.add_weight((self.width, len(classes)), name="prototypes")
        self.sharpness, self.smoothing = sharpness, smoothing
        self.accepts = accepted_labels(classes)
        self.configure(
            classes=list(classes),
            augmentations=list(self.augmentations),
            contrast=contrast,
            sharpness=sharpness,
            smoothing=smoothing,
        )

    def head_kernel(self) -> Tensor:
        """The kernel of the linear layer that turns unit-length embeddings into logits."""
        return self.sharpness * ops.transpose(unit_length(ops.transpose(self.prototypes)))

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x, y, _ = keras.utils.unpack_x_y_sample_weight(data)
        if self.contrast:
            x, y = (ops.concatenate([ops.split(part, 2)[0]] * 2) for part in (x, y))
        # Windows may be longer than the encoder's, which leaves a change of pace room to crop.
        x = augment.pace(x, self.seeds, self.window_shape[0], spread=0.2 if "pace" in self.augmentations else 0.0)
        x = augment.apply([name for name in self.augmentations if name != "pace"], x, self.seeds)
        z = unit_length(self.encoder(x, training=training))
        log_chance = ops.log_softmax(z @ self.head_kernel())
        right = ops.logsumexp(log_chance - 1e4 * (1 - ops.take(self.accepts, ops.cast(y, "int32"), axis=0)), axis=1)
        loss = -ops.mean((1 - self.smoothing) * right + self.smoothing * ops.mean(log_chance, axis=1))
        return {"loss": loss + self.contrast * losses.nt_xent(z, 0.2) if self.contrast else loss}
