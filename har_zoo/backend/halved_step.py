"""A training step whose two halves of the batch are compiled once and run side by side.

One compiled step is a chain of small kernels, which leaves a CPU's second core idle for half of the time.
"""

from typing import Any

import joblib
import keras

from har_zoo.backend.compiling import under_xla, whole_graph
from har_zoo.backend.runtime import IS_TENSORFLOW, Tensor

if IS_TENSORFLOW:
    import tensorflow as tf

OTHER_SEED = 1_000_003  # added to the second half's random state

Results = dict[str, Tensor]


def can_halve_steps() -> bool:
    if not IS_TENSORFLOW or tf.distribute.has_strategy() or tf.config.list_logical_devices("GPU"):
        return False
    return joblib.cpu_count() > 1


class HalvedStep:
    """Trains a `model` whose loss is a mean over rows that never meet.

    Its `loss_to_minimise(data)` gives the loss and other results, and its `update(gradients)` moves the weights.
    """

    def __init__(self, model: Any) -> None:
        self.model = model
        self.last_size = tf.Variable(0, trainable=False)
        self.gradients, self.update = under_xla(self._gradients), under_xla(self._update)

    def __call__(self, data: Any) -> Results:
        """Take one step. Results that are numbers come back as the halves' mean, and the others joined."""
        size = _rows(data)
        half = (size + 1) // 2
        share = tf.cast(half / size, "float32")
        seeds = self._seeds()
        weights, states = ([tf.convert_to_tensor(v.value) for v in group] for group in (self.model.weights, seeds))
        # A single row is run twice, and the second has no share.
        second = min(half, size - 1) if isinstance(size, int) else tf.minimum(half, size - 1)
        with whole_graph():
            ours, results, moved = self.gradients(_take(data, slice(half)), weights, states)
            other_states = [state + OTHER_SEED for state in states]
            theirs, other_results, _ = self.gradients(_take(data, slice(second, None)), weights, other_states)
            self.update(ours, theirs, share)
        for seed, state in zip(seeds, moved, strict=True):
            seed.assign(state)
        return {name: _merged(results[name], other_results[name], share) for name in results}

    def filled(self, x: Tensor, y: Tensor, sample_weight: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """The batch, with rows of no weight added so that its halves are alike, and no smaller than the last's.

        XLA compiles anew for each shape, which an epoch's last batch would otherwise cost.
        """
        count = _rows(x)
        weight = tf.ones([count]) if sample_weight is None else tf.cast(tf.reshape(sample_weight, [-1]), "float32")
        size = even = count + count % 2
        if not isinstance(count, int):
            size = tf.maximum(even, self.last_size)
            self.last_size.assign(even)
        rows = tf.range(size)
        x, y, weight = (tf.gather(part, rows % count) for part in (x, y, weight))
        return x, y, weight * tf.cast(rows < count, "float32") * tf.cast(size / count, "float32")

    def _seeds(self) -> list[keras.Variable]:
        others = {id(variable) for variable in (*self.model.weights, *self.model.metrics_variables)}
        return [variable for variable in self.model.non_trainable_variables if id(variable) not in others]

    def _gradients(self, data: Any, weights: list[Tensor], states: list[Tensor]) -> tuple[list, Results, list]:
        model, seeds = self.model, self._seeds()
        values = list(zip([*model.weights, *seeds], [*weights, *states], strict=True))
        with keras.StatelessScope(values, collect_losses=True) as scope, tf.GradientTape() as tape:
            trainable = [scope.get_current_value(weight) for weight in model.trainable_weights]
            tape.watch(trainable)
            loss, results = model.loss_to_minimise(data)
        gradients = tape.gradient(loss, trainable, unconnected_gradients="zero")
        return gradients, results, [scope.get_current_value(seed) for seed in seeds]

    def _update(self, ours: list[Tensor], theirs: list[Tensor], share: Tensor) -> None:
        self.model.update([share * a + (1 - share) * b for a, b in zip(ours, theirs, strict=True)])


def _rows(data: Any) -> Any:
    first = keras.tree.flatten(data)[0]
    return first.shape[0] or tf.shape(first)[0]


def _take(data: Any, rows: slice) -> Any:
    return keras.tree.map_structure(lambda part: None if part is None else part[rows], data)


def _merged(first: Tensor, second: Tensor, share: Tensor) -> Tensor:
    return tf.concat([first, second], axis=0) if first.shape.rank else share * first + (1 - share) * second
