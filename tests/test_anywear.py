"""anywear's own layers, how it is trained, and what the shipped models must not get wrong."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn.linear_model import Ridge

import har_zoo
from anywear_training import changes, effects, episodes, mixture
from anywear_training.corpus import load_corpus
from anywear_training.objective import ONE_HOT, left_out_answers
from har_zoo import datasets
from har_zoo.contract import GRAVITY, unit_fault
from har_zoo.models.anywear.model import POSED_BLOCKS
from har_zoo.models.anywear.spectrum import Spectrum
from har_zoo.training.linear import RIDGE_FLOOR, RIDGE_PER_LABEL

BANDS, NOISE = (0.4, 1, 2, 4, 8, 16), (0.005, 0.0015)


@pytest.fixture(scope="module")
def corpus():
    return load_corpus(["simulated"])


def test_the_spectrum_against_a_fourier_transform(wearers):
    x = wearers.x[::97].astype(np.float64)
    up = x[:, :, :3].mean(axis=1) / np.linalg.norm(x[:, :, :3].mean(axis=1), axis=1, keepdims=True)
    tapered = (x - x.mean(axis=1, keepdims=True)) * np.sin(np.pi * (np.arange(128) + 0.5) / 128)[:, None]
    waves = np.fft.rfft(tapered, axis=1)[:, 1:].reshape(len(x), 64, 2, 3) / 64
    vertical = np.abs(np.einsum("nfsa,na->nfs", waves, up)) ** 2
    parts = np.dstack([vertical, (np.abs(waves) ** 2).sum(axis=3) - vertical])
    bands = np.array([np.interp(np.fft.rfftfreq(128, 1 / 50)[1:], BANDS, peak) for peak in np.eye(len(BANDS))])
    expected = np.log1p(np.einsum("nfs,bf->nsb", parts, bands) / np.tile(NOISE, 2)[:, None] ** 2) / 4
    np.testing.assert_allclose(Spectrum(128, 6, 50, BANDS, NOISE)(x)[:, :24], expected.reshape(len(x), -1), atol=2e-3)


def test_a_steady_motion_has_one_spectrum_at_any_length():
    def strongest(length):
        x = np.zeros((1, length, 3), np.float32)
        x[0, :, 2] = GRAVITY + np.sin(2 * np.pi * 8 * np.arange(length) / 50)
        return float(np.max(Spectrum(length, 3, 50, BANDS, NOISE)(x)[0, : len(BANDS)]))

    np.testing.assert_allclose([strongest(50), strongest(500)], strongest(128), rtol=0.01)


def test_only_the_posed_blocks_depend_on_the_devices_angle(wearers):
    encoder, x = har_zoo.load_pretrained("anywear"), wearers.only(["walking", "running", "upstairs"]).x[::40]
    turned = changes.turned(x, Rotation.random(len(x), random_state=0).as_matrix())
    change = np.abs(encoder.predict(x, verbose=0) - encoder.predict(turned, verbose=0))
    is_posed = np.isin(encoder.block_names(), POSED_BLOCKS)
    assert change[:, ~is_posed].max() < 2e-3 and change[:, is_posed].mean() > 0.01


def test_left_out_answers_against_one_ridge_regression_each():
    z = np.random.default_rng(0).normal(size=(episodes.EPISODE, 30)) + 2 * ONE_HOT @ np.eye(episodes.WAYS, 30)
    z -= z.mean(axis=0)
    total, share = np.square(z).sum(), RIDGE_FLOOR + RIDGE_PER_LABEL / (episodes.SHOTS - 1)
    design = np.c_[z, np.full(len(z), np.sqrt(total / len(z)))]  # the last column stands for the bias
    others = ~np.eye(len(z), dtype=bool)
    ridge = Ridge(share * total, fit_intercept=False)
    expected = [ridge.fit(design[rows], ONE_HOT[rows]).predict(design[~rows])[0] for rows in others]
    np.testing.assert_allclose(left_out_answers(np.float32(z @ z.T)[None])[0], expected, atol=2e-3)


def test_the_corpus_holds_no_test_subject_and_draws_different_people(corpus):
    (entry,) = corpus.datasets
    assert entry["subjects"] and not set(entry["subjects"]) & set(datasets.DATASETS["simulated"].test_subjects)
    activity = corpus.activities[0]
    rows = activity.draw(np.random.default_rng(0), episodes.SHOTS)
    assert max(np.isin(rows, person).sum() for person in activity.people) == 1


@pytest.mark.parametrize("kind", [episodes.Episodes, mixture.Mixture])
def test_drawn_windows_are_seeded_and_in_the_contracts_units(kind, corpus):
    draw = kind(corpus)
    (x, y), (again, _) = (draw(np.random.default_rng(3), 10 * episodes.EPISODE) for _ in range(2))
    assert x.shape == (400, 128, 6) and x.dtype == np.float32 and len(np.unique(y)) > 3
    assert np.array_equal(x, again) and np.isfinite(x).all() and unit_fault(x) is None


def test_playing_backwards_turns_the_gyroscope_round(corpus):
    rows, speed = np.arange(5), np.full(5, 191 / 127)
    forwards, backwards = (changes.cropped(corpus.x, rows, s, np.random.default_rng(0)) for s in (speed, -speed))
    np.testing.assert_allclose(backwards[:, ::-1], forwards * [1, 1, 1, -1, -1, -1], atol=1e-2)


def test_no_effect_gives_a_device_a_gyroscope(wearers):
    x, rng = wearers.x[::50] * changes.ACCELERATION, np.random.default_rng(0)
    changed = [
        effect(x, rng) for effect in (effects.held, effects.shuffled, effects.gesturing, effects.in_everyday_life)
    ]
    changed.append(effects.shaken(x, wearers.x[1::50][: len(x)], rng, (1, 1)))
    assert not any(each[:, :, 3:].any() or np.allclose(each, x) for each in changed)


@pytest.mark.parametrize("name", ["anywear", "anywear_activity"])
def test_the_shipped_models_have_seen_only_the_training_datasets(name):
    seen = {entry["name"]: set(entry["subjects"]) for entry in har_zoo.load_pretrained(name).card.datasets}
    assert set(seen) == set(datasets.TRAINING)
    assert not any(subjects & set(datasets.DATASETS[dataset].test_subjects) for dataset, subjects in seen.items())


def test_a_slow_lift_is_no_gait():
    """A forearm that swings through a right angle and back every three seconds."""
    seconds = np.arange(128) / 50 + np.arange(0, 3, 0.25)[:, None]
    angle, turning = 0.8 * np.sin(2.1 * seconds), 0.8 * 2.1 * np.cos(2.1 * seconds)
    zeros = np.zeros_like(angle)
    x = np.dstack([GRAVITY * np.sin(angle), zeros, GRAVITY * np.cos(angle), zeros, -turning, zeros])
    model = har_zoo.load_pretrained("anywear_activity")
    chances = model.predict(x + np.random.default_rng(0).normal(0, 0.05, x.shape), verbose=0)
    assert {model.classes[index] for index in chances.argmax(axis=1)} == {"other"}


@pytest.mark.parametrize("arguments", [{"rate": 1e9}, {"rate": 0.01, "bridged": True}, {"bands_hz": (1e-9, 1)}])
def test_sizes_that_a_rate_implies_are_refused_before_building(arguments):
    with pytest.raises(har_zoo.HarZooError, match="over 4000 samples"):
        har_zoo.models.anywear(**arguments)
