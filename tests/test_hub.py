import configparser
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import hub_pins
import keras
import numpy as np
import phones
import pytest

import har_zoo
from har_zoo import HarZooError, datasets
from har_zoo.finetuning import score
from har_zoo.hub.card import Card
from har_zoo.hub.catalogue import HUB_FOLDER
from har_zoo.hub.destinations import WEIGHTS_FILE
from har_zoo.hub.export import publish

ROOT = Path(__file__).parents[1]
SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg")
PACKAGED = SETUP["options.package_data"]["har_zoo.pretrained"].split()
SHIPPED = [line.split("/")[0] for line in PACKAGED if "/" in line]


@pytest.fixture
def saved(tiny_encoder):
    return har_zoo.save_pretrained(har_zoo.classifier(tiny_encoder, ["a", "b"]), "model")


def edit_card(folder, change):
    path = folder / "card.json"
    card = json.loads(path.read_text())
    change(card)
    path.write_text(json.dumps(card))


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_models_work_and_never_saw_a_test_subject(name, wearers):
    model = har_zoo.load_pretrained(name)
    output, card = model.predict(wearers.x[::40], verbose=0), model.card
    assert np.isfinite(output).all() and output.std(axis=0).mean() > 0.01 * np.abs(output).mean()
    runs = [run for run in (card.training, *card.training.values()) if isinstance(run, dict) and "steps" in run]
    assert card.precision == "float16" and card.description and card.scores and min(r["steps"] for r in runs) >= 300
    assert (ROOT / card.command.split()[1]).is_file()
    assert card.datasets and not card.training.get("collapsed")
    for entry in card.datasets:
        assert entry["name"] in datasets.TRAINING and entry["licence"]
        assert not set(entry["subjects"]) & set(datasets.DATASETS[entry["name"]].test_subjects)


def test_git_and_the_wheel_hold_the_same_models_within_the_size_limit():
    kept = [
        line.split("/")[1] for line in (ROOT / ".gitignore").read_text().splitlines() if line.startswith("!pretrained")
    ]
    assert sorted(kept) == sorted(line.split("/")[0] for line in PACKAGED)
    assert sorted(SHIPPED) == sorted(json.loads(hub_pins.PINS.read_text()))
    assert sum((HUB_FOLDER / name / "weights.safetensors").stat().st_size for name in SHIPPED) < 55e6


def test_a_classifier_reloads_with_its_classes_and_frozen_state(saved):
    model = har_zoo.load_pretrained(saved)
    assert model.classes == model.card.classes == ["a", "b"] and not model.encoder.trainable


@pytest.mark.parametrize("activation", ["softmax", None])
def test_a_users_own_head_is_a_classifier_with_its_encoders_licences(activation, wearers):
    encoder, data = har_zoo.load_pretrained("anywear"), wearers.only(["walking", "sitting"])[::10]
    own = keras.Sequential([keras.Input((128, 6)), encoder, keras.layers.Dense(2, activation)])
    own.layers[-1].set_weights(har_zoo.finetune(encoder, data).head.get_weights())
    loaded = har_zoo.load_pretrained(har_zoo.save_pretrained(own, "own", classes=data.classes))
    assert loaded.classes == loaded.card.classes == ["walking", "sitting"]
    assert loaded.card.datasets == encoder.card.datasets and loaded.card.base == "anywear" and not loaded.card.scores
    np.testing.assert_allclose(loaded.predict(data.x, verbose=0).sum(axis=1), 1, atol=1e-5)
    assert score(own, data).accuracy == score("own", data.only(["sitting", "walking"])).accuracy == 100
    assert har_zoo.predict(phones.frame(["sitting"]), "own").activity.tolist() == ["sitting"]
    assert har_zoo.finetune(loaded, data).encoder.name == "anywear"
    with pytest.raises(HarZooError, match="in g"):
        loaded.predict(data.x / 9.81)
    with pytest.raises(HarZooError, match="2 outputs, but there are 3 classes"):
        har_zoo.save_pretrained(own, "own", classes=["a", "b", "c"])


def test_one_output_stands_for_the_second_of_two_classes(tiny_encoder, wearers):
    own, x = keras.Sequential([tiny_encoder, keras.layers.Dense(1, "sigmoid")]), wearers.x[:3]
    loaded = har_zoo.load_pretrained(har_zoo.save_pretrained(own, "own", classes=["no", "yes"]))
    np.testing.assert_allclose(loaded.predict(x, verbose=0)[:, 1:], own(x), atol=1e-6)


def test_a_card_names_every_dataset_of_a_joined_set(wearers):
    as_uci = replace(wearers, name="uci", test_subjects=(2,))
    card = Card.derive(None, [datasets.Windows.concatenate([wearers, as_uci])])
    assert [(entry["name"], entry["windows"]) for entry in card.datasets] == [("simulated", 1584), ("uci", 1584)]
    assert "prohibits commercial use" in card.datasets[1]["licence"]


def test_names(saved):
    with pytest.raises(HarZooError, match="Did you mean 'mae_hart_lodo_hhar'"):
        har_zoo.load_pretrained("mae_hart_lodo")
    with pytest.raises(HarZooError, match="not a saved model"):
        har_zoo.load_pretrained("./nowhere")
    saved.rename("anywear")
    assert har_zoo.load_pretrained("anywear").name == "anywear"
    assert har_zoo.load_pretrained("./anywear").classes == ["a", "b"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda f: (f / "weights.safetensors").write_bytes((f / "weights.safetensors").read_bytes()[:-1] + b"x"),
            "checksum",
        ),
        (lambda f: (f / "weights.safetensors").unlink(), "missing"),
        (lambda f: (f / "probe.safetensors").unlink(), "missing"),
        (lambda f: edit_card(f, lambda c: c.update(datasets=[{"name": 3}])), "damaged"),
        (lambda f: (f / "card.json").write_text('{"format_ver'), "damaged"),
        (lambda f: (f / "card.json").write_text("[]"), "damaged"),
        (lambda f: edit_card(f, lambda c: c.pop("architecture")), "damaged"),
        (lambda f: edit_card(f, lambda c: c.update(datasets=3)), "damaged"),
        (lambda f: edit_card(f, lambda c: c.update(format_version=3)), "Upgrade har_zoo"),
        (lambda f: edit_card(f, lambda c: c["architecture"]["config"].update(hidden=7)), "does not fit"),
        (
            lambda f: edit_card(f, lambda c: c.update(architecture={"module": "mine", "class_name": "Own"})),
            "holds no code",
        ),
    ],
)
def test_damage_is_reported(saved, damage, message):
    damage(saved)
    with pytest.raises(HarZooError, match=message):
        har_zoo.load_pretrained(saved)


def test_a_model_with_code_is_refused_when_saved():
    model = keras.Sequential([keras.Input((128, 6)), keras.layers.Lambda(lambda x: x[:, 0]), keras.layers.Dense(2)])
    with pytest.raises(HarZooError, match="Lambda"):
        har_zoo.save_pretrained(model, "model")


def test_saving_never_deletes_other_files(saved, tiny_encoder):
    (saved / "notes.txt").write_text("mine")
    Path("photos").mkdir()
    Path("photos/cat.png").write_text("mine")
    for folder in (saved, "photos", "photos/cat.png", "."):
        with pytest.raises(HarZooError):
            har_zoo.save_pretrained(tiny_encoder, folder)
    assert (saved / "notes.txt").read_text() == Path("photos/cat.png").read_text() == "mine"


def test_a_full_disk_leaves_the_old_model(saved, tiny_encoder, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Card, "write", full)
    with pytest.raises(OSError):
        har_zoo.save_pretrained(tiny_encoder, saved)
    assert har_zoo.load_pretrained(saved).classes == ["a", "b"]
    assert [path.name for path in Path().iterdir()] == ["model"]


def test_a_save_killed_in_mid_swap_keeps_the_old_model(saved):
    saved.rename(".model.previous")
    assert har_zoo.load_pretrained("model").classes == ["a", "b"]


def test_further_training_drops_the_cards_scores():
    model = har_zoo.load_pretrained("anywear")
    assert har_zoo.load_pretrained(har_zoo.save_pretrained(model, "copy")).card.scores == model.card.scores
    model.trainable_weights[0].assign_add(0.1 + 0 * model.trainable_weights[0])
    card = har_zoo.load_pretrained(har_zoo.save_pretrained(model, "changed")).card
    assert not card.scores and card.base == "anywear" and card.datasets == model.card.datasets


def test_a_trial_never_replaces_a_shipped_model(tiny_encoder, tmp_path, wearers):
    import tensorflow as tf

    shipped = publish(tiny_encoder, "name", final=True, hub=tmp_path)
    before = (shipped / WEIGHTS_FILE).read_bytes()
    tiny_encoder.card = replace(Card(), description="trial")
    trial = publish(tiny_encoder, "name", final=False, hub=tmp_path)
    assert trial != shipped and (shipped / WEIGHTS_FILE).read_bytes() == before
    served = tf.saved_model.load(str(shipped / "saved_model"))
    np.testing.assert_allclose(served.serve(wearers.x[:3]), har_zoo.load_pretrained(shipped)(wearers.x[:3]), atol=1e-4)


@pytest.mark.skipif(not (ROOT / ".git").exists() or not shutil.which("git"), reason="needs a git checkout")
def test_derived_saved_models_are_ignored_by_git():
    assert not subprocess.run(["git", "check-ignore", "-q", "pretrained/anywear/saved_model/x"], cwd=ROOT).returncode
