"""Prediction on arrays: no `tf.data`, several batches at once, and one compilation for each architecture."""

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib
import keras
import numpy as np

from har_zoo import backend

BATCH = 128
SMALL_BATCHES = (1, 16)  # live use sends a window or a few at a time
THREADS = 4
# Until a model has had this many windows or calls, compiling would cost more than it saves.
EAGER_WINDOWS, EAGER_CALLS = 1500, 8
SHARED_FUNCTIONS = 32

# XLA never frees what it has compiled, so models that are built alike share it. The newest come last.
_shared: dict[Hashable, Callable] = {}


class Predictor:
    """One model's record of its use, and its compiled functions by batch size."""

    def __init__(self) -> None:
        self.windows, self.calls = 0, 0
        self.compiled: dict[int, Callable] = {}

    def predict(self, model: Any, x: np.ndarray, batch_size: int | None, verbose: Any) -> np.ndarray:
        size = batch_size or next((small for small in SMALL_BATCHES if len(x) <= small), BATCH)
        starts = range(0, len(x), size)
        self.windows, self.calls = self.windows + len(x), self.calls + 1
        little_used = self.windows <= (EAGER_WINDOWS if model.xla else BATCH) and self.calls <= EAGER_CALLS
        is_compiled = size in self.compiled or _key(model, size) in _shared
        if little_used and backend.EAGER_IS_QUICK and not is_compiled:
            return np.concatenate([backend.run_eagerly(model, x[start : start + size]) for start in starts])
        if size not in self.compiled:
            self.compiled[size] = _compile(model, size)
        forward, weights = self.compiled[size], backend.weight_values(model)

        def run(start: int) -> np.ndarray:
            batch = x[start : start + size]
            filled = batch if len(batch) == size else np.resize(batch, (size, *batch.shape[1:]))
            return forward(weights, filled)[: len(batch)]

        if len(starts) == 1:
            return run(0).copy()  # a backend may hand over memory that is read-only
        progress = keras.utils.Progbar(len(starts), verbose=1 if verbose == "auto" else verbose)
        with ThreadPoolExecutor(min(joblib.cpu_count(), THREADS)) as pool:
            for done, (start, result) in enumerate(zip(starts, pool.map(run, starts)), 1):
                if not start:  # filled as they come, since embeddings can be larger than their windows
                    results = np.empty((len(x), *result.shape[1:]), result.dtype)
                results[start : start + size] = result
                progress.update(done)
        return results


def outputs(model: Any, x: np.ndarray) -> np.ndarray:
    """Any model's output on a few windows, unchecked. It does not count as use of the model."""
    if hasattr(model, "blueprint"):
        return Predictor().predict(model, x, None, verbose=0)
    return backend.run_eagerly(model, x)


def _key(model: Any, batch_size: int) -> Hashable | None:
    """None for a model that can share with no other."""
    blueprint = model.blueprint()
    return None if blueprint is None else (blueprint, batch_size, model.window_shape, model.xla)


def _compile(model: Any, batch_size: int) -> Callable:
    shape, key = (batch_size, *model.window_shape), _key(model, batch_size)
    if key is None:
        return backend.compile_forward(model, shape, model.xla)
    function = _shared.pop(key, None) or backend.compile_forward(model, shape, model.xla)
    _shared[key] = function
    for oldest in list(_shared)[:-SHARED_FUNCTIONS]:
        _shared.pop(oldest, None)
    return function
