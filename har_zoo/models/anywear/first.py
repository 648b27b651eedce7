"""The anywear of release 0.1, so that the models saved with it still open."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo.contract import CHANNELS, LENGTH, RATE
from har_zoo.errors import HarZooError
from har_zoo.layers.base import Part, Shape, Tensor, as_float32, constant, unit_length
from har_zoo.layers.trunk import ConvTrunk
from har_zoo.models.anywear.first_descriptors import Descriptors, DescriptorSizes
from har_zoo.models.anywear.motion import UprightMotion
from har_zoo.models.base import Encoder


class AnywearFeatures(Part):
    """The learned embedding, at unit length, and after it the shifted and scaled blocks that `widths` lists."""

    def __init__(
        self, motion: UprightMotion, trunk: ConvTrunk, descriptors: Descriptors | None, sizes: DescriptorSizes
    ) -> None:
        super().__init__(name="features", dtype="float32")
        self.motion, self.trunk, self.descriptors = motion, trunk, descriptors
        self.early_stages = sizes.early_stages
        self.widths = {"learned": trunk.width}
        if descriptors is None:
            return
        early = sum(stage.mix.units for stage in trunk.convolutions[: sizes.early_stages])
        fixed = {**descriptors.widths, "early_stages": early, "interactions": sizes.interactions}
        self.widths = {**self.widths, **fixed}
        columns = sum(fixed.values())
        interacting = sum(list(fixed.values())[: sizes.interacting_blocks])
        self.offset = self.add_weight((columns,), "zeros", trainable=False, name="offset")
        self.gain = self.add_weight((columns,), keras.initializers.Constant(0.05), trainable=False, name="gain")
        normal = keras.initializers.RandomNormal(stddev=0.85, seed=1)
        self.mixing = self.add_weight((interacting, sizes.interactions), normal, trainable=False, name="mixing")

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        levels = [as_float32(level) for level in self.trunk.levels(self.motion(x), training)]
        learned = unit_length(levels[-1])
        if self.descriptors is None:
            return learned
        # Early stages respond to more than the classes that the network was trained on.
        early = [ops.log(0.05 + level) for level in levels[: self.early_stages]]
        blocks = ops.concatenate([self.descriptors(x), *early], axis=1)
        offset, gain = ops.convert_to_tensor(self.offset), ops.convert_to_tensor(self.gain)
        first, interactions = self.mixing.shape
        mixed = ops.matmul((blocks[:, :first] - offset[:first]) * gain[:first], self.mixing)
        quarter_turns = constant(np.arange(interactions, dtype=np.float32) % 4 * 1.57, mixed)
        blocks = ops.concatenate([blocks, ops.cos(mixed + quarter_turns)], axis=1)
        return ops.concatenate([learned, (blocks - offset) * gain], axis=1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], len(self.block_names())

    def block_names(self) -> np.ndarray:
        """The block that each column of the embedding belongs to."""
        return np.repeat(list(self.widths), list(self.widths.values()))


class FirstAnywear(Encoder):
    """A network on motion in the gravity frame, beside fixed descriptors.

    The random kernels among them follow MiniRocket: Dempster, Schmidt and Webb, KDD 2021,
    https://doi.org/10.1145/3447548.3467231
    """

    xla = True

    def __init__(
        self,
        length: int = LENGTH,
        channels: int = CHANNELS,
        rate: float = RATE,
        descriptors: bool = True,
        stages: Sequence[Sequence[int]] = ((64, 1), (96, 2), (96, 1), (128, 2), (192, 2), (256, 1)),
        field: float = 1.0,
        working_rate: float = 25,
        descriptor_sizes: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if channels not in (3, 6, 9) or length < 16:
            raise HarZooError(f"anywear takes at least 16 samples of 3, 6 or 9 channels, not {length} of {channels}.")
        sizes = DescriptorSizes(**descriptor_sizes or {})
        motion = UprightMotion(length, channels, rate, field, working_rate)
        fixed = Descriptors(length, channels, rate, sizes) if descriptors else None
        features = AnywearFeatures(motion, ConvTrunk(motion.channels, stages), fixed, sizes)

        self.connect("anywear", length, channels, [features], **kwargs)
        self.features, self.rate = features, rate

        self.configure(
            rate=rate,
            descriptors=descriptors,
            stages=stages,
            field=field,
            working_rate=working_rate,
            descriptor_sizes=asdict(sizes),
        )


# A .keras file keeps a nested model's weights under the name of its class, which was this in release 0.1.
FirstAnywear.__name__ = "Anywear"
