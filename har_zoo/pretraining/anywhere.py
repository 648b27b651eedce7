"""How anywear learns: labels from every position, under the ways in which wearers and devices differ."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo import augment, losses
from har_zoo.layers.base import Tensor
from har_zoo.models.objective import Objective

AUGMENTATIONS = ("pace", "low_rate", "amplitude", "no_gyroscope", "mirror")
SHARPNESS, SMOOTHING = 12.0, 0.1
# Labels that stand for any of several classes.
COARSE_LABELS = {"stairs": ("upstairs", "downstairs")}


@keras.saving.register_keras_serializable("har_zoo")
class WornAnywhere(Objective):
    """A cosine classifier on augmented windows; `fit(x, y)`. `contrast` weighs an added SimCLR term."""

    def __init__(
        self,
        encoder: keras.Model,
        classes: Sequence[str],
        augmentations: Sequence[str] = AUGMENTATIONS,
        contrast: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(encoder, **kwargs)
        self.remember(locals())
        self.augmentations, self.contrast = augment.check_names(augmentations), contrast
        self.prototypes = self.add_weight((self.width, len(classes)), name="prototypes")
        accepted = [
            finer if set(finer := COARSE_LABELS.get(label, (label,))) <= set(classes) else (label,) for label in classes
        ]
        self.accepts = np.array([[name in names for name in classes] for names in accepted], np.float32)

    def head_kernel(self) -> Tensor:
        """The kernel of the linear layer that turns unit-length embeddings into logits."""
        return SHARPNESS * ops.transpose(losses.unit_length(ops.transpose(self.prototypes)))

    def measure(self, data: Any, training: bool) -> dict[str, Tensor]:
        x, y, _ = keras.utils.unpack_x_y_sample_weight(data)
        if self.contrast:
            x, y = (ops.concatenate([ops.split(part, 2)[0]] * 2) for part in (x, y))
        # Windows may be longer than the encoder's, which leaves a change of pace room to crop.
        x = augment.pace(x, self.seeds, self.window_shape[0], 0.2 * ("pace" in self.augmentations))
        x = augment.apply([name for name in self.augmentations if name != "pace"], x, self.seeds)
        z = losses.unit_length(self.encoder(x, training=training))
        log_chance = ops.log_softmax(z @ self.head_kernel())
        right = ops.logsumexp(log_chance - 1e4 * (1 - ops.take(self.accepts, ops.cast(y, "int32"), axis=0)), axis=1)
        loss = -ops.mean((1 - SMOOTHING) * right + SMOOTHING * ops.mean(log_chance, axis=1))
        return {"loss": loss + self.contrast * losses.nt_xent(z, 0.2) if self.contrast else loss}
