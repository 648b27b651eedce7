import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import har_zoo
from har_zoo import ActivityClassifier, HarZooError
from har_zoo.datasets import Windows
from har_zoo.finetuning import score


@pytest.mark.parametrize("labels", [list("uvwxyz"), [60, 5, -1, 7, 8, 9], [0.5, 1.5, 2, 3, 4, 5]])
def test_one_window_a_class_with_labels_of_any_type(labels, wearers):
    train, _, test = wearers.split()
    few, test, labels = train.draw(1), test[::5], np.array(labels)
    model = ActivityClassifier(random_state=0).fit(few.x, labels[few.y])
    assert np.mean(model.predict(test.x) == labels[test.y]) > 0.8
    np.testing.assert_allclose(model.predict_proba(test.x).sum(axis=1), 1, atol=1e-5)


def test_a_set_too_large_to_keep_embedded_gives_the_same_model(wearers, monkeypatch):
    data = wearers[::12]
    whole = ActivityClassifier(random_state=0).fit(data.x, data.y).to_keras()
    monkeypatch.setattr("har_zoo.finetuning.embeddings.MOST_KEPT", 0)
    monkeypatch.setattr("har_zoo.training.linear.ROWS", 50)
    streamed = ActivityClassifier(random_state=0).fit(data.x, data.y).to_keras()
    for part in ("head", "novelty"):
        for found, expected in zip(*(getattr(model, part).get_weights() for model in (streamed, whole))):
            np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())


def test_scikit_learn_tools(wearers):
    data = wearers[::15]
    pipeline = make_pipeline(FunctionTransformer(lambda x: x * 9.81), ActivityClassifier(random_state=0))
    assert cross_val_score(pipeline, data.x / 9.81, data.y, groups=data.subject, cv=GroupKFold(2)).min() > 0.9
    search = GridSearchCV(
        ActivityClassifier(), {"encoder": ["anywear", "mae_hart_lodo_hhar"]}, cv=2, error_score="raise"
    )
    assert search.fit(data.x, data.y).best_score_ > 0.9


def test_repeatable_picklable_and_saveable(wearers):
    few, x = wearers.draw(3), wearers.x[::100]
    model = ActivityClassifier(frozen=False, epochs=2, random_state=1).fit(few.x, few.y)
    expected = model.predict_proba(x)
    np.testing.assert_allclose(clone(model).fit(few.x, few.y).predict_proba(x), expected, atol=1e-5)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(x), expected)
    loaded = har_zoo.load_pretrained(har_zoo.save_pretrained(model, "mine"))
    np.testing.assert_array_equal(loaded.predict(x, verbose=0), expected)
    assert model.transform(x).shape == (len(x), loaded.encoder.output_shape[1]) and loaded.card.base == "anywear"


def test_shuffled_splits_differ_although_a_fit_comes_between_them(wearers):
    data, tests = wearers[::40], []
    for train, test in ShuffleSplit(4).split(data.x):
        ActivityClassifier(random_state=0).fit(data.x[train], data.y[train])
        tests.append(tuple(test))
    assert len(set(tests)) == 4


def test_number_labels_come_back_as_numbers(wearers):
    few = wearers.draw(2)
    model = ActivityClassifier().fit(few.x[:, :, :3], 10 * few.y)
    loaded = har_zoo.load_pretrained(har_zoo.save_pretrained(model, "mine"))
    assert loaded.classes == loaded.card.classes == [0, 10, 20, 30, 40, 50]
    assert score(loaded, Windows(few.x, 10 * few.y)).accuracy == 100


def test_validation_classes_are_matched_by_name(tiny_encoder, wearers):
    train, validation, _ = wearers[::2].split()
    reordered = validation.in_classes(validation.classes[::-1])
    heads = [har_zoo.finetune(tiny_encoder, train, part, epochs=20).head for part in (validation, reordered)]
    np.testing.assert_equal(*(head.get_weights() for head in heads))


def test_a_known_rate_must_be_the_models(wearers, tiny_encoder):
    few = wearers.draw(2)
    slow, encoder = replace(few, rate=25), har_zoo.load_pretrained("anywear")
    for call in (
        lambda: har_zoo.finetune(encoder, slow),
        lambda: har_zoo.finetune(encoder, few, slow),
        lambda: score(har_zoo.finetune(encoder, few), slow),
        lambda: score(har_zoo.finetune(tiny_encoder, slow, head="linear"), few),
    ):
        with pytest.raises(HarZooError, match="takes windows at"):
            call()


def test_a_model_trained_on_standardised_windows_takes_them(wearers, tiny_encoder):
    scaled = replace(wearers, x=(wearers.x - wearers.x.mean(axis=(0, 1))) / wearers.x.std(axis=(0, 1)))
    model = har_zoo.finetune(tiny_encoder, scaled, head="linear")
    assert score(har_zoo.save_pretrained(model, "scaled"), scaled).accuracy > 80
    with pytest.raises(HarZooError, match="other units"):
        har_zoo.LiveClassifier(model)


def test_mistakes(wearers):
    x = wearers.x[:4]
    with pytest.raises(NotFittedError):
        ActivityClassifier().predict(x)
    for labels, message in (
        ("aaaa", "two classes"),
        ([0, 1, np.nan, 1], "NaN"),
        ([0, 1], "one value for each"),
        (["a", "b", np.nan, "a"], "NaN"),
    ):
        with pytest.raises(HarZooError, match=message):
            ActivityClassifier().fit(x, list(labels))


def test_frozen_fine_tuning_embeds_each_window_once(tiny_encoder, wearers, monkeypatch):
    import keras

    # Random filters respond mostly to each wearer's tilt. Half of these sum to zero over time, and so see the motion.
    kernel, bias = tiny_encoder.layers[2].get_weights()
    taps = kernel.reshape(8, 6, 24)
    taps[..., :12] -= taps[..., :12].mean(axis=0)
    tiny_encoder.layers[2].set_weights([kernel, bias])
    embedded, predict = [], keras.Sequential.predict
    monkeypatch.setattr(keras.Sequential, "predict", lambda m, x, **k: embedded.append(len(x)) or predict(m, x, **k))
    train, validation, test = wearers.split()
    model = har_zoo.finetune(tiny_encoder, train, validation)
    assert sum(embedded) == len(train) + len(validation)
    assert score(model, test).macro_f1 > 80
    with pytest.raises(HarZooError, match=r"also has \['skipping'\]"):
        score(model, Windows(test.x[:1], ["skipping"]))


@pytest.mark.parametrize(("encoder", "labels", "least"), [("anywear", 5, 88), ("mae_hart_lodo_hhar", 2000, 88)])
def test_shipped_encoders_on_real_people(real_data, encoder, labels, least):
    train, _, test = har_zoo.datasets.load("uci").split()
    assert score(har_zoo.finetune(har_zoo.load_pretrained(encoder), train.draw(labels)), test).macro_f1 > least
