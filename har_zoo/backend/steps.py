"""An Objective's training and test steps, on each backend."""

from collections.abc import Sequence
from typing import Any

import keras

from har_zoo.backend.runtime import IS_TENSORFLOW, NAME, Tensor
from har_zoo.errors import HarZooError

if IS_TENSORFLOW:
    import tensorflow as tf
elif NAME == "jax":
    import jax


def train_step(objective: Any, *arguments: Any) -> Any:
    """Keras's `train_step`, which takes `(data)` on TensorFlow and `(state, data)` on JAX."""
    if IS_TENSORFLOW:
        return _tensorflow_train_step(objective, *arguments)
    if NAME == "jax":
        return _jax_train_step(objective, *arguments)
    raise HarZooError(f"Objectives train on TensorFlow or JAX, not on {NAME}. Set KERAS_BACKEND to one of those.")


def test_step(objective: Any, *arguments: Any) -> Any:
    """Keras's `test_step`, with the same arguments as `train_step`."""
    if NAME != "jax":
        (data,) = arguments
        return objective.track(objective.measure(data, training=False), data)
    state, data = arguments
    variables = objective.trainable_variables, objective.non_trainable_variables, objective.metrics_variables
    with _scope(variables, state) as scope:
        logs = objective.track(objective.measure(data, training=False), data)
    return logs, _values(variables, scope)


def blend_into(slow: Sequence[keras.Variable], fast: Sequence[keras.Variable], keep: float) -> None:
    """Inside a training step, move each `slow` variable to `keep` of itself plus the rest of its `fast` one."""

    def blend(old: Any, new: Any) -> None:
        old.assign(keep * old + (1 - keep) * new)

    def on_every_replica(strategy: Any) -> None:
        for old, new in zip(slow, fast, strict=True):
            strategy.extended.update(old.value, blend, (new.value,))

    if IS_TENSORFLOW:
        tf.distribute.get_replica_context().merge_call(on_every_replica)
    else:
        for old, new in zip(slow, fast, strict=True):
            blend(old, new)


def _tensorflow_train_step(objective: Any, data: Any) -> dict[str, Tensor]:
    weights = objective.trainable_weights
    with tf.GradientTape() as tape:
        loss, results = objective.loss_to_minimise(data)
        loss /= tf.distribute.get_strategy().num_replicas_in_sync  # the replicas' gradients are summed
    gradients = tape.gradient(loss, [weight.value for weight in weights], unconnected_gradients="zero")
    objective.update(gradients)
    return objective.track(results, data)


def _jax_train_step(objective: Any, state: Any, data: Any) -> tuple[dict[str, Tensor], Any]:
    variables = (
        objective.trainable_variables,
        objective.non_trainable_variables,
        objective.optimizer.variables,
        objective.metrics_variables,
    )

    def loss_of(trainable: list[Tensor]) -> tuple[Tensor, Any]:
        with _scope(variables, (trainable, *state[1:])) as scope:
            loss, results = objective.loss_to_minimise(data)
        return loss, (results, _values(variables, scope)[1])

    gradients, (results, non_trainable) = jax.grad(loss_of, has_aux=True)(state[0])
    with _scope(variables, (state[0], non_trainable, *state[2:])) as scope:
        objective.update(gradients)
        logs = objective.track(results, data)
    return logs, _values(variables, scope)


def _scope(variables: Sequence[list[keras.Variable]], state: Sequence[list[Tensor]]) -> keras.StatelessScope:
    pairs = [pair for group, values in zip(variables, state, strict=True) for pair in zip(group, values, strict=True)]
    return keras.StatelessScope(pairs, collect_losses=True)


def _values(variables: Sequence[list[keras.Variable]], scope: keras.StatelessScope) -> tuple[list[Tensor], ...]:
    return tuple([scope.get_current_value(variable) for variable in group] for group in variables)
