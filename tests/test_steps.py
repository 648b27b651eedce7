"""The step in two halves, and the feeding of arrays, against Keras's own."""

import keras
import numpy as np
import pytest

import har_zoo
from har_zoo import backend, models
from har_zoo.training import seeded

pytestmark = pytest.mark.skipif(not backend.IS_TENSORFLOW, reason="only TensorFlow trains in halves")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


def small_classifier(dropout=0.0, **options):
    with seeded(0):
        model = models.Classifier(models.hart(depth=1, width=24, dropout=dropout), list(range(6)), 8, dropout)
    model.compile(keras.optimizers.SGD(0.1), "sparse_categorical_crossentropy", metrics=["accuracy"], **options)
    return model


def assert_same_weights(first, second):
    for ours, theirs in zip(first.get_weights(), second.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-5)


@pytest.mark.parametrize(("count", "batch"), [(17, 7), (1, 4)])
def test_halves_give_keras_own_weights_and_logs(count, batch, wearers):
    data, weight = wearers[::61][:count], np.linspace(2, 0, count)
    halved, plain = small_classifier(), small_classifier(jit_compile=False)
    ours = halved.fit(data.x, data.y, batch, epochs=2, sample_weight=weight, shuffle=False, verbose=0)
    theirs = keras.Model.fit(plain, data.x, data.y, batch, epochs=2, sample_weight=weight, shuffle=False, verbose=0)
    assert halved._own.step and not plain._own.step
    assert_same_weights(halved, plain)
    for name, values in theirs.history.items():
        np.testing.assert_allclose(ours.history[name], values, rtol=1e-4)


def test_a_last_partial_batch_takes_the_shape_of_the_others():
    import tensorflow as tf

    step = backend.HalvedStep(None)
    filled = tf.function(step.filled, input_signature=[tf.TensorSpec([None])] * 3)
    for count in (8, 3):
        x, _, weight = filled(*[np.ones(count, np.float32)] * 3)
        assert len(x) == 8 and np.count_nonzero(weight) == count and np.mean(weight) == pytest.approx(1)


def test_dropout_differs_between_halves_and_between_steps(wearers):
    model = small_classifier(dropout=0.5)
    model.optimizer.learning_rate = 0.0
    model.make_train_function()
    x, y = np.repeat(wearers.x[:1], 2, axis=0), np.zeros(2, "int32")
    chances = np.concatenate([model._own.step((x, y, np.ones(2, "float32")))["chances"] for _ in range(2)])
    assert len(np.unique(chances[:, 0])) == 4


def test_an_objective_in_halves_takes_the_whole_batchs_step(wearers):
    data, objectives = wearers[::61][:9], []
    for options in ({}, {"jit_compile": False}):
        with seeded(0):
            objective = har_zoo.pretraining.Supervised(models.hart(depth=1, width=24, dropout=0), 6, hidden=0)
        objective.compile(keras.optimizers.SGD(0.1), **options)
        objectives.append((objective, objective.train_on_batch(data.x, data.y, return_dict=True)))
    (halved, ours), (plain, theirs) = objectives
    assert halved._own.step and ours == pytest.approx(theirs, rel=1e-4)
    assert_same_weights(halved, plain)


def test_every_epoch_has_each_row_once_with_its_label_in_a_new_order(tiny_encoder):
    x = np.arange(50.0)[:, None]
    batches = backend.with_quick_batches(tiny_encoder, {"x": x, "y": np.arange(50), "batch_size": 8})["x"]
    epochs = [[np.concatenate(part) for part in zip(*batches.as_numpy_iterator())] for _ in range(2)]
    for rows, labels in epochs:
        assert sorted(labels) == list(range(50)) and (rows[:, 0] == labels).all()
    assert (epochs[0][1] != epochs[1][1]).any()
