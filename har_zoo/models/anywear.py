"""anywear: an encoder for a device worn anywhere, at any angle."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from har_zoo.contract import CHANNELS, LENGTH, RATE
from har_zoo.errors import HarZooError
from har_zoo.layers.base import Part, Shape, Tensor
from har_zoo.layers.descriptors import Descriptors
from har_zoo.layers.motion import ConvTrunk, UprightMotion
from har_zoo.losses import unit_length
from har_zoo.models.base import Encoder

STAGES = ((64, 1), (96, 2), (96, 1), (128, 2), (192, 2), (256, 1))
LEARNED_SPREAD = 0.75  # of trained unit-length embeddings about their mean
# The spread of each block of descriptors, where the learned block's is 1. Chosen on non-test subjects.
BLOCK_WEIGHTS = {
    "spectrum": 2.0, "shape": 0.3, "pose": 0.3, "incline": 0.5, "axes": 0.4, "unsigned_axes": 0.6,
    "axis_spectrum": 0.5, "kernels": 0.7,
}  # fmt: skip


class AnywearFeatures(Part):
    """The learned embedding, at unit length, beside the shifted and scaled descriptors."""

    def __init__(self, motion: UprightMotion, trunk: ConvTrunk, descriptors: Descriptors | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.motion, self.trunk, self.descriptors = motion, trunk, descriptors
        extra = sum(descriptors.widths.values()) if descriptors else 0
        self.width = trunk.width + extra
        if descriptors:
            self.offset = self.add_weight((extra,), "zeros", trainable=False, name="offset")
            self.gain = self.add_weight((extra,), keras.initializers.Constant(0.05), trainable=False, name="gain")

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        learned = unit_length(self.trunk(self.motion(x), training=training))
        if not self.descriptors:
            return learned
        return ops.concatenate([learned, (self.descriptors(x) - self.offset) * self.gain], axis=1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], self.width


@keras.saving.register_keras_serializable("har_zoo")
class Anywear(Encoder):
    """A network on motion in the gravity frame, which ignores the device's angle, and fixed descriptors.

    Without `descriptors` it is the network alone. `field` is the usual size of a magnetometer's readings.
    """

    xla = True

    def __init__(
        self,
        length: int = LENGTH,
        channels: int = CHANNELS,
        rate: float = RATE,
        descriptors: bool = True,
        stages: Sequence[Sequence[int]] = STAGES,
        field: float = 1.0,
        **kwargs: Any,
    ) -> None:
        if channels not in (3, 6, 9) or length < 16:
            raise HarZooError(f"anywear takes at least 16 samples of 3, 6 or 9 channels, not {length} of {channels}.")
        motion = UprightMotion(length, channels, rate, field)
        fixed = Descriptors(length, channels, rate) if descriptors else None
        features = AnywearFeatures(motion, ConvTrunk(motion.channels, stages), fixed, name="features")
        self.connect(locals(), "anywear", features)
        self.features = features

    def with_descriptors(self, x: np.ndarray, weights: Mapping[str, float] = BLOCK_WEIGHTS) -> Self:
        """This network with the descriptors beside it, each block scaled to its weight on the windows `x`."""
        full = self.from_config(self.get_config() | {"descriptors": True})
        features = full.features
        features.trunk.set_weights(self.features.trunk.get_weights())
        blocks = {name: np.asarray(block) for name, block in features.descriptors.blocks(ops.array(x)).items()}
        gains = [np.full(b.shape[1], weights.get(name, 0) / np.sqrt(b.var(axis=0).sum() + 1e-4)) for name, b in blocks.items()]
        features.offset.assign(np.concatenate([block.mean(axis=0) for block in blocks.values()]))
        features.gain.assign(LEARNED_SPREAD * np.concatenate(gains))
        return full
