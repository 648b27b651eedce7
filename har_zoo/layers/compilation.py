"""Gives a layer XLA inside a user's own Keras model, which Keras does not compile on a CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import tensorflow as tf

from har_zoo.layers.base import Tensor

_plain = ContextVar("plain_graph", default=False)


@contextmanager
def plain_graph() -> Iterator[None]:
    """Trace layers as ordinary operations: the whole graph is about to be compiled or exported."""
    token = _plain.set(True)
    try:
        yield
    finally:
        _plain.reset(token)


def in_compiled_halves(function: Callable[..., Tensor], *batches: Tensor) -> Tensor:
    """`function(*batches)` for a function that treats each row alone.

    XLA's small kernels leave cores idle, so the two halves of the batch run side by side.
    """
    if _plain.get() or tf.executing_eagerly() or tf.distribute.has_strategy():
        return function(*batches)
    compiled = tf.function(function, jit_compile=True, autograph=False)
    size = batches[0].shape[0]
    if size is not None and size < 2:
        return compiled(*batches)
    half = tf.shape(batches[0])[0] // 2 if size is None else size // 2
    return tf.concat([compiled(*(b[:half] for b in batches)), compiled(*(b[half:] for b in batches))], axis=0)
