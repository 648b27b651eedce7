"""What was saved keeps its answers: today's format, and all that release 0.1.1 stored. Every backend runs these."""

import copy
import inspect
import io
import json
import pickle
import sys
import tarfile
from dataclasses import field, make_dataclass
from pathlib import Path

import hub_pins
import keras
import numpy as np
import pytest
import safetensors.numpy

import har_zoo
from har_zoo import HarZooError, adaptation, models, pretraining, registration
from har_zoo.datasets import Windows
from har_zoo.hub.card import Card
from har_zoo.hub.probe import relative_error
from har_zoo.models import prediction
from har_zoo.models.anywear import gravity
from har_zoo.training import loop

FIXTURES = Path(__file__).parent / "fixtures"
PINS = json.loads(hub_pins.PINS.read_text())
OLD_MODELS = [
    *("hart", "scaled_hart", "ispl", "framed_ispl", "tnnar", "vacda"),
    *("anywear", "anywear_network", "own_encoder", "own_head"),
]
OLD_OBJECTIVES = registration.FORMAT_1_KINDS[registration.FORMAT_1_KINDS.index("MAE") :]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The files that fixtures/make_format_1.py made with release 0.1.1, and what that release answered."""
    folder = tmp_path_factory.mktemp("format_1")
    with tarfile.open(FIXTURES / "format_1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder, np.load(folder / "expected.npz")


def edit_card(folder, change):
    path = Path(folder, "card.json")
    card = json.loads(path.read_text())
    change(card)
    path.write_text(json.dumps(card))


@pytest.mark.parametrize("name", PINS)
def test_shipped_models_give_their_pinned_outputs(name):
    assert relative_error(hub_pins.fingerprint(har_zoo.load_pretrained(name)), np.array(PINS[name])) < 1e-3


@pytest.mark.parametrize("name", OLD_MODELS)
def test_format_1_folders_and_keras_files(name, old):
    folder, expected = old
    loaded = har_zoo.load_pretrained(folder / name)
    for model in (loaded, keras.models.load_model(folder / f"{name}.keras")):
        assert relative_error(model.predict(expected["x"][:3], verbose=0), expected[name]) < 1e-4
    assert Card.read(har_zoo.save_pretrained(loaded, "again")).format_version == 2


@pytest.mark.parametrize("name", OLD_OBJECTIVES)
def test_format_1_objectives(name, old):
    folder, expected = old
    objective = keras.models.load_model(folder / f"{name}.keras")
    assert type(objective).__name__ == name
    assert relative_error(objective.predict(expected["x"][:3], verbose=0), expected[name]) < 1e-4


@pytest.mark.parametrize(("module", "name"), [("discrepancy", "MMD"), ("adversarial", "CALDA")])
def test_format_1_pickled_objectives(module, name, old):
    """Keras pickles a model as a call of its class, by that release's module, on the bytes of its .keras file."""
    folder, expected = old
    kind = pickle.loads(f"char_zoo.adaptation.{module}\n{name}\n.".encode())
    objective = kind._unpickle_model(io.BytesIO((folder / f"{name}.keras").read_bytes()))
    assert relative_error(objective.predict(expected["x"][:3], verbose=0), expected[name]) < 1e-4


def test_a_format_1_pickled_estimator(old):
    folder, expected = old
    estimator = pickle.loads((folder / "estimator.pickle").read_bytes())
    np.testing.assert_allclose(estimator.predict_proba(expected["x"][:3]), expected["estimator"], atol=1e-3)
    assert estimator.predict(expected["x"]).tolist() == expected["y"].tolist()


def test_a_trained_model_of_format_1():
    expected = np.load(FIXTURES / "format_1_outputs.npz")
    model = har_zoo.load_pretrained(FIXTURES / "format_1")
    np.testing.assert_allclose(model.predict(expected["x"], verbose=0), expected["output"], atol=1e-3)
    assert model.classes == ["walking", "running", "sitting"]


def test_a_format_1_card_that_cannot_vouch_for_its_units_refuses_only_what_it_did(old):
    folder, expected = old
    model, x = har_zoo.load_pretrained(folder / "vacda"), expected["x"]
    assert np.isfinite(model.predict(x - x.mean(axis=1, keepdims=True), verbose=0)).all()
    with pytest.raises(HarZooError, match="in g"):
        model.predict(x / 9.81, verbose=0)


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="release 0.1.1 ran on TensorFlow alone")
def test_a_format_1_checkpoint_resumes(old, monkeypatch):
    folder, expected = old
    first_steps, train_round = [], loop._train_round
    monkeypatch.setattr(loop, "_train_round", lambda *args: first_steps.append(args[3].steps) or train_round(*args))
    for _ in range(2):  # the second call finds the run finished, though today's defaults differ from its own
        encoder = har_zoo.pretrain(
            "supervised",
            har_zoo.load_pretrained(folder / "checkpoint_start"),
            [Windows(expected["x"], expected["y"])],
            pretraining.Plan(4, 8, 0.01, round_steps=2),
            checkpoints=folder / "checkpoints",
            verbose=False,
            hidden=4,
        )
        assert first_steps == [2]
        assert relative_error(encoder.predict(expected["x"][:3], verbose=0), expected["checkpoint"]) < 1e-3


def small_encoders():
    return [
        models.hart(depth=1),
        models.ispl(framed=True, depth=1),
        models.tnnar(32),
        models.vacda(),
        models.anywear(stages=[(8, 2)] * 3),
    ]


def test_configs_hold_every_argument_resolved():
    hart, classes = models.hart(depth=1), ["a", "b"]
    built = [*small_encoders(), models.Classifier(hart, classes), pretraining.WornAnywhere(hart, classes)]
    built += [kind(hart, 2) if kind.NEEDS_LABELS else kind(hart) for kind in pretraining.METHODS.values()]
    built += [getattr(adaptation, name)(models.vacda(), classes) for name in adaptation.__all__]
    for model in built:
        config = model.get_config()
        for name in set(inspect.signature(type(model).__init__).parameters) - {"self", "kwargs"}:
            assert config.get(name) is not None, f"{type(model).__name__} does not save {name}"


def test_no_module_constant_changes_a_saved_model(monkeypatch):
    folders = [har_zoo.save_pretrained(encoder, encoder.name) for encoder in small_encoders()]
    changed = []
    for module in [sys.modules[name] for name in sys.modules if name.startswith(("har_zoo.models", "har_zoo.layers"))]:
        for name, value in list(vars(module).items()):
            is_numbers = isinstance(value, tuple) and all(isinstance(item, int | float) for item in value)
            if name.isupper() and name != "GRAVITY" and (is_numbers or isinstance(value, int | float)):
                monkeypatch.setattr(module, name, tuple(2 * item for item in value) if is_numbers else 2 * value)
                changed.append(name)
    assert "TYPICAL_SPREAD" in changed
    for folder in folders:
        har_zoo.load_pretrained(folder)  # it checks the probe


def test_the_probe_notices_a_layer_that_computes_something_else(monkeypatch):
    folder = har_zoo.save_pretrained(har_zoo.load_pretrained("anywear_activity"), "mine")
    monkeypatch.setattr(gravity, "compress", keras.ops.tanh)
    monkeypatch.setattr(prediction, "_shared", {})  # as in a new process
    with pytest.raises(HarZooError, match="no longer gives the answers"):
        har_zoo.load_pretrained(folder)


def test_weights_are_keyed_by_layer_path():
    folder = har_zoo.save_pretrained(har_zoo.classifier(models.hart(depth=1), 2), "model")
    keys = set(safetensors.numpy.load_file(folder / "weights.safetensors"))
    assert {"hart/stack/blocks.0/expand/kernel", "hart/frames/positions", "head/output/bias"} <= keys


def test_cards_open_when_a_field_is_added_or_unknown(tiny_encoder):
    folder = har_zoo.save_pretrained(tiny_encoder, "model")
    later = make_dataclass("Later", [("notes", str, field(default="none"))], bases=(Card,), frozen=True)
    assert later.read(folder).notes == "none"
    edit_card(folder, lambda card: card.update(notes="from a later release"))
    assert har_zoo.load_pretrained(folder).card.name == "model"


def encoder_config(card):
    return card["architecture"]["config"]["encoder"]["config"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda card: card["architecture"]["config"].update(hidden=10**9), "too large"),
        (lambda card: encoder_config(card).update(length=10**7), "too large"),
        (lambda card: encoder_config(card).update(depth=10**6), "too large"),
        (lambda card: encoder_config(card).update(width=10**5), "too large"),
        (lambda card: encoder_config(card).update(taps=[10**8]), "too large"),
        (lambda card: card["architecture"].update(module="this"), "holds no code"),
        (lambda card: card["architecture"].update(module="this", registered_name="har_zoo>Other"), "holds no code"),
        (lambda card: card["architecture"].update(module="keras", class_name="utils.get_file"), "holds no code"),
        (
            lambda card: encoder_config(card).update(
                dropout={"module": "builtins", "class_name": "function", "config": "eval", "registered_name": "eval"}
            ),
            "holds no code",
        ),
    ],
)
def test_a_card_is_refused_before_anything_is_built(change, message, monkeypatch):
    folder = har_zoo.save_pretrained(har_zoo.classifier(models.hart(depth=1, width=24), 2, hidden=0), "model")
    edit_card(folder, change)
    monkeypatch.setattr(keras.saving, "deserialize_keras_object", lambda *_, **__: pytest.fail("it was built"))
    with pytest.raises(HarZooError, match=message):
        har_zoo.load_pretrained(folder)


def test_a_model_of_many_built_in_layers_reloads(wearers):
    layers, windows = keras.layers, keras.Input((128, 6))
    x = layers.Conv1D(8, 5, 4, activation=keras.activations.gelu, kernel_regularizer="l2")(windows[:, 8:] / 9.8)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    both = [layers.Bidirectional(layers.GRU(4))(x), keras.ops.mean(keras.ops.relu(x), axis=1)]
    model = keras.Model(windows, layers.Dense(5)(layers.Dropout(0.1)(keras.ops.concatenate(both, axis=1))))
    model.compile("adam", "mse")
    loaded, x = har_zoo.load_pretrained(har_zoo.save_pretrained(model, "own")), wearers.x[:2]
    np.testing.assert_array_equal(loaded.predict_on_batch(x), model.predict_on_batch(x))


def test_arguments_of_a_base_class_are_saved():
    model = adaptation.MMD(models.vacda(), ["a", "b"], hidden=16)
    model.save("mmd.keras")
    assert keras.models.load_model("mmd.keras").count_params() == model.count_params()


def through_a_keras_file(model):
    model.save("model.keras")
    return keras.models.load_model("model.keras")


@pytest.mark.parametrize("copier", [lambda m: pickle.loads(pickle.dumps(m)), copy.deepcopy, through_a_keras_file])
def test_copies_keep_the_card_and_the_unit_check(copier, wearers):
    model = har_zoo.load_pretrained("anywear_activity")
    twin = copier(model)
    assert str(twin.card) == str(model.card) and twin.card.datasets == model.card.datasets
    with pytest.raises(HarZooError, match="in g"):
        twin.predict(wearers.x[:4] / 9.81)
    assert Card.read(har_zoo.save_pretrained(twin, "twin")).scores == model.card.scores
