"""Hands arrays to TensorFlow's `fit` through a pipeline that starts and stops at once.

Keras's own traces four functions on every call. It also starts a tuning thread, which sleeps for twice as long each
time and must wake before an epoch can end: that can double a short job.
"""

from typing import Any

import keras
import numpy as np

from har_zoo.backend.runtime import IS_TENSORFLOW, is_distributed

if IS_TENSORFLOW:
    import tensorflow as tf

KERAS_BATCH = 32


def with_quick_batches(model: keras.Model, arguments: dict[str, Any]) -> dict[str, Any]:
    """The named `arguments` of `fit`, with plain arrays in batches. Anything else is left to Keras."""
    if not IS_TENSORFLOW or is_distributed(model):
        return arguments
    size, arguments = arguments.get("batch_size") or KERAS_BATCH, dict(arguments)
    if isinstance(held_out := arguments.get("validation_data"), tuple) and _are_plain(held_out):
        arguments["validation_data"] = _batches(held_out, arguments.pop("validation_batch_size", None) or size, False)
    parts = keras.utils.pack_x_y_sample_weight(*(arguments.get(name) for name in ("x", "y", "sample_weight")))
    parts, shuffle = parts if isinstance(parts, tuple) else (parts,), arguments.get("shuffle", True)
    is_special = any(arguments.get(name) for name in ("validation_split", "steps_per_epoch", "class_weight"))
    if is_special or not (_are_plain(parts) and isinstance(shuffle, bool)):
        return arguments
    return arguments | {"x": _batches(parts, size, shuffle), "y": None, "sample_weight": None, "shuffle": False}


def _are_plain(parts: tuple) -> bool:
    are_numbers = all(isinstance(part, np.ndarray) and part.ndim and part.dtype.kind in "iuf" for part in parts)
    return are_numbers and len({len(part) for part in parts}) == 1 and len(parts[0]) > 0


def _batches(parts: tuple, size: int, shuffle: bool) -> Any:
    count, options = len(parts[0]), tf.data.Options()
    parts = tuple(part.astype(np.float32, copy=False) if part.dtype.kind == "f" else part for part in parts)
    rows = tf.data.Dataset.from_tensor_slices(parts if len(parts) > 1 else parts[0])
    if shuffle:
        rows = rows.shuffle(count)
    options.autotune.enabled = options.experimental_optimization.apply_default_optimizations = False
    return rows.batch(size, drop_remainder=count % size == 0).prefetch(1).with_options(options)
