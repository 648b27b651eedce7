"""All that depends on which Keras backend is running. Everything else is written once, in `keras.ops`."""

from har_zoo.backend.compiling import compile_forward, compiled, in_halves, jit_setting, plain_graph, whole_graph
from har_zoo.backend.feeding import with_quick_batches
from har_zoo.backend.halved_step import HalvedStep, can_halve_steps
from har_zoo.backend.runtime import (
    EAGER_IS_QUICK,
    IS_TENSORFLOW,
    NAME,
    Tensor,
    batch_norm,
    is_distributed,
    output_shapes,
    require_tensorflow,
    run_eagerly,
    warm_up,
    weight_values,
)
from har_zoo.backend.steps import blend_into, test_step, train_step

__all__ = [
    "EAGER_IS_QUICK",
    "IS_TENSORFLOW",
    "NAME",
    "HalvedStep",
    "Tensor",
    "batch_norm",
    "blend_into",
    "can_halve_steps",
    "compile_forward",
    "compiled",
    "in_halves",
    "is_distributed",
    "jit_setting",
    "output_shapes",
    "plain_graph",
    "require_tensorflow",
    "run_eagerly",
    "test_step",
    "train_step",
    "warm_up",
    "weight_values",
    "whole_graph",
    "with_quick_batches",
]
