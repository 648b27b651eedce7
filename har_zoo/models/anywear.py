"""anywear: an encoder for a device worn anywhere, at any angle."""

from collections.abc import Sequence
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
    "spectrum": 2.5, "incline": 0.6, "unsigned_axes": 0.75, "axis_spectrum": 0.6, "shape": 0.4, "pose": 0.4,
    "sway": 0.5, "axes": 0.5, "kernels": 0.85, "unsigned_kernels": 0.65, "early_stages": 1.3, "interactions": 0.65,
}  # fmt: skip
EARLY_STAGES = 3
# Random cosines of the first four blocks let a linear head weigh the motion and the pose together.
INTERACTING_BLOCKS, INTERACTIONS, INTERACTION_SPREAD = 4, 384, 0.85


class AnywearFeatures(Part):
    """The learned embedding, at unit length, and after it the shifted and scaled blocks that `widths` lists."""

    def __init__(self, motion: UprightMotion, trunk: ConvTrunk, descriptors: Descriptors | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.motion, self.trunk, self.descriptors = motion, trunk, descriptors
        self.widths = {"learned": trunk.width}
        if descriptors:
            early = sum(stage.mix.units for stage in trunk.convolutions[:EARLY_STAGES])
            self.widths = {**self.widths, **descriptors.widths, "early_stages": early, "interactions": INTERACTIONS}
            extra, inputs = (
                sum(list(self.widths.values())[1:]),
                sum(list(descriptors.widths.values())[:INTERACTING_BLOCKS]),
            )
            self.offset = self.add_weight((extra,), "zeros", trainable=False, name="offset")
            self.gain = self.add_weight((extra,), keras.initializers.Constant(0.05), trainable=False, name="gain")
            normal = keras.initializers.RandomNormal(stddev=INTERACTION_SPREAD, seed=1)
            self.mixing = self.add_weight((inputs, INTERACTIONS), normal, trainable=False, name="mixing")

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        levels = self.trunk.levels(self.motion(x), training)
        if not self.descriptors:
            return unit_length(levels[-1])
        # Early stages respond to more than the classes that the network was trained on.
        blocks = ops.concatenate(
            [self.descriptors(x), *(ops.log(0.05 + level) for level in levels[:EARLY_STAGES])], axis=1
        )
        first = self.mixing.shape[0]
        mixed = ((blocks[:, :first] - self.offset[:first]) * self.gain[:first]) @ self.mixing
        blocks = ops.concatenate(
            [blocks, ops.cos(mixed + np.arange(INTERACTIONS, dtype=np.float32) % 4 * 1.57)], axis=1
        )
        return ops.concatenate([unit_length(levels[-1]), (blocks - self.offset) * self.gain], axis=1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], len(self.block_names())

    def block_names(self) -> np.ndarray:
        """The block that each column of the embedding belongs to."""
        return np.repeat(list(self.widths), list(self.widths.values()))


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

    def with_descriptors(self, x: np.ndarray) -> Self:
        """This network with the descriptors beside it, each block scaled to its weight on the windows `x`."""
        full = self.from_config(self.get_config() | {"descriptors": True})
        features = full.features
        features.trunk.set_weights(self.features.trunk.get_weights())
        names = features.block_names()
        for _ in range(2):  # the interactions depend on how the other blocks are scaled
            embedded = np.concatenate([full(x[i : i + 256]) for i in range(0, len(x), 256)])[:, names != "learned"]
            raw, extra = embedded / features.gain.numpy() + features.offset.numpy(), names[names != "learned"]
            spread = {name: np.sqrt(raw[:, extra == name].var(axis=0).sum() + 1e-4) for name in set(extra)}
            features.offset.assign(raw.mean(axis=0))
            features.gain.assign(
                np.array([LEARNED_SPREAD * BLOCK_WEIGHTS[name] / spread[name] for name in extra], np.float32)
            )
        return full
