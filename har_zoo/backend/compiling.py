"""How much of a model XLA compiles at once, and what models share of that work."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial

import keras
import numpy as np
from keras import ops

from har_zoo.backend.runtime import IS_TENSORFLOW, NAME, Tensor

if IS_TENSORFLOW:
    import tensorflow as tf
elif NAME == "jax":
    import jax
elif NAME == "torch":
    import torch

# The graph that is being traced: "plain", "whole", or "open" when it is a user's own.
_graph = ContextVar("graph", default="open")
_pieces: dict[Hashable, Callable] = {}


def jit_setting(xla_helps: bool) -> bool | str:
    """The default of `jit_compile`. On a CPU, only TensorFlow leaves compiling off unless it is asked."""
    if IS_TENSORFLOW:
        return xla_helps and not tf.distribute.has_strategy()
    return "auto"


@contextmanager
def _tracing(graph: str) -> Iterator[None]:
    token = _graph.set(graph)
    try:
        yield
    finally:
        _graph.reset(token)


def plain_graph() -> AbstractContextManager:
    """Trace layers as ordinary operations, for a graph that is exported or must do without XLA."""
    return _tracing("plain")


def whole_graph(xla: bool = True) -> AbstractContextManager:
    """Trace a graph that XLA is about to compile as a whole or, without `xla`, not at all."""
    return _tracing("whole" if xla else "plain")


def _is_tracing(*graphs: str) -> bool:
    return IS_TENSORFLOW and _graph.get() in graphs and not (tf.executing_eagerly() or tf.distribute.has_strategy())


def in_halves(function: Callable[..., list[Tensor]], *batches: Tensor) -> list[Tensor]:
    """`function(*batches)`, for a function that treats each row alone.

    In a user's own graph the two halves run side by side, since XLA's small kernels leave cores idle.
    """
    size = batches[0].shape[0]
    if not _is_tracing("open") or size is not None and size < 2:
        return function(*batches)
    half = tf.shape(batches[0])[0] // 2 if size is None else size // 2
    halves = function(*(batch[:half] for batch in batches)), function(*(batch[half:] for batch in batches))
    return [tf.concat(pair, axis=0) for pair in zip(*halves)]


def compiled(function: Callable[..., Tensor], weights: Sequence[keras.Variable], kind: Hashable) -> Callable:
    """`function` under XLA, even inside a user's own TensorFlow model, which Keras does not compile on a CPU.

    Functions of one `kind` must differ in nothing but the values of their `weights`. They are traced only once.
    """
    if not _is_tracing("open", "whole"):
        return function
    key = kind, tuple((tuple(weight.shape), weight.dtype) for weight in weights)
    if key not in _pieces:
        _pieces[key] = _piece(function, weights)
    return partial(_pieces[key], *(tf.convert_to_tensor(weight.value) for weight in weights))


def under_xla(function: Callable) -> Callable:
    return tf.function(function, jit_compile=True, autograph=False)


def _piece(function: Callable[..., Tensor], weights: Sequence[keras.Variable]) -> Callable[..., Tensor]:
    """A function of the weights' values, and then of `function`'s own arguments.

    Its gradient runs it again, and XLA merges the two runs where it sees both. TensorFlow's own gradient would take
    sizes from the first run, for which XLA treats every input as a constant and compiles at every step.
    """

    def stateless(inputs: Sequence[Tensor]) -> Tensor:
        with keras.StatelessScope(list(zip(weights, inputs))):
            return function(*inputs[len(weights) :])

    def gradients(inputs: Sequence[Tensor], upstream: Tensor) -> list[Tensor]:
        with tf.GradientTape() as tape:
            tape.watch([each for each in inputs if each.dtype.is_floating])
            output = stateless(inputs)
        return tape.gradient(output, list(inputs), upstream)

    forward, backward = under_xla(stateless), under_xla(gradients)

    @tf.custom_gradient
    def piece(*inputs: Tensor) -> tuple[Tensor, Callable]:
        return forward([tf.stop_gradient(each) for each in inputs]), lambda upstream: backward(inputs, upstream)

    return piece


def compile_forward(model: keras.Model, shape: Sequence[int], xla: bool) -> Callable[[list, np.ndarray], np.ndarray]:
    """A function of weights and a batch of `shape`. It serves every model that is built like `model`."""

    def forward(weights: list[Tensor], x: Tensor) -> Tensor:
        with keras.StatelessScope(list(zip(model.weights, weights, strict=True))):
            return model(x, training=False)

    if IS_TENSORFLOW:
        weight_specs = [tf.TensorSpec(weight.shape, weight.dtype) for weight in model.weights]
        with whole_graph(xla):
            function = tf.function(forward, jit_compile=xla, autograph=False)
            ready = function.get_concrete_function(weight_specs, tf.TensorSpec(shape))
    elif NAME == "jax":
        weight_specs = [jax.ShapeDtypeStruct(weight.shape, weight.dtype) for weight in model.weights]
        ready = jax.jit(forward).lower(weight_specs, jax.ShapeDtypeStruct(shape, "float32")).compile()
    else:
        ready = torch.no_grad()(forward)
    return lambda weights, x: ops.convert_to_numpy(ready(weights, ops.convert_to_tensor(x)))
