"""The contract that every architecture keeps."""

import subprocess
import sys
from functools import partial

import keras
import numpy as np
import pytest

import har_zoo
from har_zoo import HarZooError, models

BUILDERS = {
    "hart": models.hart,
    "ispl": models.ispl,
    "framed_ispl": partial(models.ispl, framed=True),
    "tnnar": models.tnnar,
    "vacda": partial(models.vacda, 128, 6),
    "anywear": models.anywear,
}
LOSS = "sparse_categorical_crossentropy"


def weights_of(model):
    return np.concatenate([weight.ravel() for weight in model.get_weights()])


def test_parameter_counts_are_the_papers():
    assert models.hart().count_params() == 1_242_136
    assert har_zoo.classifier(models.hart(), 10).count_params() == 1_450_018
    assert models.ispl().count_params() == 1_325_144
    assert har_zoo.classifier(models.ispl(), 10, hidden=0).count_params() == 1_327_714


@pytest.mark.parametrize("name", BUILDERS)
def test_outputs_ignore_the_rest_of_the_batch_and_survive_saving(name, wearers):
    encoder, x = BUILDERS[name](), wearers.x[::300]
    together = encoder.predict(x, verbose=0)
    np.testing.assert_allclose(encoder.predict(x[2:3], verbose=0), together[2:3], atol=1e-4)
    encoder.save("x.keras")
    np.testing.assert_array_equal(keras.models.load_model("x.keras").predict(x, verbose=0), together)
    har_zoo.save_pretrained(encoder, "folder")
    np.testing.assert_array_equal(har_zoo.load_pretrained("folder").predict(x, verbose=0), together)
    np.testing.assert_allclose(encoder.predict(x, batch_size=4, verbose=0), together, atol=1e-3)


@pytest.mark.parametrize("builder", [models.hart, models.ispl, models.tnnar, models.vacda, models.anywear])
@pytest.mark.parametrize("shape", [(100, 3), (125, 9)])
def test_other_shapes(builder, shape):
    output = builder(*shape).predict(np.random.default_rng(0).normal(size=(2, *shape)), verbose=0)
    assert output.ndim == 2 and np.isfinite(output).all()


def test_a_keras_file_loads_after_a_bare_import(wearers):
    model = har_zoo.classifier(models.hart(), wearers.classes)
    model.compile("adam", LOSS)
    model.save("x.keras")
    script = """
import sys, har_zoo
assert not {"tensorflow", "keras", "pandas"} & set(sys.modules)
import keras
model = keras.models.load_model("x.keras")
print(model.classes[0], len(model.trainable_weights))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "walking 4\n"


def test_frozen_moves_nothing_and_classifiers_are_independent(wearers):
    encoder, data = models.ispl(framed=True), wearers[::50]
    before = weights_of(encoder)
    frozen, unfrozen = (har_zoo.classifier(encoder, data.classes, frozen=flag) for flag in (True, False))
    head = weights_of(frozen.head)
    for model in (frozen, unfrozen):
        model.compile("adam", LOSS)
        model.fit(data.x, data.y, verbose=0)
    assert (weights_of(frozen.encoder) == before).all() and (weights_of(encoder) == before).all()
    assert (weights_of(unfrozen.encoder) != before).any() and (weights_of(frozen.head) != head).any()
    assert encoder.trainable


def test_a_frozen_hart_has_no_dropout(wearers):
    frozen, x = har_zoo.classifier(models.hart(), 2).encoder, wearers.x[:2]
    np.testing.assert_array_equal(frozen(x, training=True), frozen(x))


def test_an_encoder_trains_inside_a_users_own_model(wearers):
    data = wearers[::25]
    model = keras.Sequential([models.tnnar(32), keras.layers.Dense(6, "softmax")])
    model.compile("adam", LOSS)
    history = model.fit(data.x[:, :32], data.y, batch_size=len(data), epochs=20, verbose=0).history
    assert history["loss"][-1] < 0.8 * history["loss"][0]
    np.testing.assert_allclose(model.predict(data.x[:33, :32], verbose=0), model(data.x[:33, :32]), atol=1e-4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: x * np.nan, "NaN"),
        (lambda x: x * np.inf, "infinite"),
        (lambda x: x[:0], "no windows"),
        (lambda x: x.transpose(0, 2, 1), "Swap the last two axes"),
        (lambda x: x[:, :100], r"shape \(n, 128, 6\)"),
        (lambda x: x / 9.81, "in g"),
    ],
)
def test_bad_windows_are_refused(spoil, message, wearers):
    model, x = har_zoo.classifier(har_zoo.load_pretrained("anywear"), 2), spoil(wearers.x[::100])
    model.compile("adam", LOSS)
    for call in (model.predict, partial(model.fit, y=np.zeros(len(x)))):
        with pytest.raises(HarZooError, match=message):
            call(x)


def test_bad_classes_and_labels_are_refused(tiny_encoder, wearers):
    with pytest.raises(HarZooError, match="at least two classes"):
        har_zoo.classifier(tiny_encoder, ["only"])
    with pytest.raises(HarZooError, match="class indices from 0 to 1"):
        har_zoo.classifier(tiny_encoder, 2).fit(wearers.x, wearers.y)
