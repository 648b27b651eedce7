"""What anywear's networks see: the motion in the gravity frame, and on the device's own axes."""

from typing import Any

from keras import ops

from har_zoo.contract import GRAVITY
from har_zoo.layers.base import Part, Shape, Tensor
from har_zoo.models.anywear import gravity


class UprightMotion(Part):
    """Windows to `(batch, time, channels)` in the gravity frame, at about `working_rate` and on a compressed scale."""

    def __init__(
        self, length: int, channels: int, rate: float, field: float, working_rate: float, **kwargs: Any
    ) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.field = field
        factor = max(1, round(rate / working_rate))
        self.lowering, self.rate = gravity.lowering_matrix(length, factor), rate / factor
        self.channels = {3: 4, 6: 10, 9: 13}[channels]

    def call(self, x: Tensor) -> Tensor:
        x = ops.transpose(x, (0, 2, 1))
        # Gravity bypasses the product, so that in an int8 export it does not drown a still device's motion.
        x = gravity.along_time(gravity.centre(x), self.lowering) + ops.mean(x, axis=2, keepdims=True)
        acc, *others = ops.split(x, x.shape[1] // 3, axis=1)
        frame = gravity.gravity_frame(acc)
        acc, *others = (frame @ sensor for sensor in (acc, *others))
        parts = [gravity.centre(acc) * 2, (ops.sqrt(gravity.dot(acc, acc) + 1e-6) - GRAVITY)]
        if others:
            parts += [others[0] * 5, gravity.centre(gravity.steadied(acc, others[0], self.rate)) * 2]
        parts += [4 * field / self.field for field in others[1:]]
        return ops.transpose(gravity.compress(ops.concatenate(parts, axis=1)), (0, 2, 1))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], self.lowering.shape[1], self.channels


class DeviceMotion(Part):
    """Windows to `(batch, time, channels)` on the device's own axes, which show how it is held and how it turns."""

    def __init__(self, length: int, channels: int, rate: float, working_rate: float, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.lowering = gravity.lowering_matrix(length, max(1, round(rate / working_rate)))
        self.sensors = min(channels // 3, 2)
        self.channels = 3 + 7 * self.sensors

    def call(self, x: Tensor) -> Tensor:
        x = ops.transpose(x[:, :, : 3 * self.sensors], (0, 2, 1))
        level, motion = ops.mean(x, axis=2, keepdims=True), gravity.along_time(gravity.centre(x), self.lowering)
        acc, *gyro = ops.split(motion + level, self.sensors, axis=1)
        size = ops.sqrt(gravity.dot(acc, acc) + 1e-6)
        tilt = 3 * acc * ops.rsqrt(size * size + GRAVITY**2)
        moving = [motion[:, :3], *(3 * turning for turning in gyro)]
        along_gravity = [2 * (size - GRAVITY), *(gravity.dot(turning, tilt) for turning in gyro)]
        # At one strength, so that the sway of standing shows its shape as clearly as a sprint does.
        shapes = [part * ops.rsqrt(ops.mean(gravity.dot(part, part), axis=2, keepdims=True) + 0.003) for part in moving]
        sizes = gravity.compress(ops.concatenate([*moving, *along_gravity], axis=1))
        return ops.transpose(ops.concatenate([tilt, sizes, *shapes], axis=1), (0, 2, 1))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], self.lowering.shape[1], self.channels
