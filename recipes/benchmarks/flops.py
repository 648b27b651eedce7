"""Counts a model's matrix products, and measures how fast the machine can do them."""

import statistics
import timeit
from collections.abc import Callable


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    return statistics.median(timeit.repeat(call, "gc.enable()", number=1, repeat=repeats))


def product_flops(forward: Callable[[], object]) -> int:
    import tensorflow as tf

    from har_zoo.backend import plain_graph

    with plain_graph():
        graph = tf.function(forward).get_concrete_function().graph
    products = (op for op in graph.get_operations() if "MatMul" in op.type)
    return sum(2 * op.inputs[0].shape.num_elements() * op.outputs[0].shape[-1] for op in products)


def matmul_gflops(size: int = 2048) -> float:
    """TensorFlow's rate on large square matrices, which no training step can beat."""
    import tensorflow as tf

    matrix = tf.random.normal((size, size))
    return 2 * size**3 / 1e9 / median_seconds(lambda: (matrix @ matrix).numpy(), 5)
