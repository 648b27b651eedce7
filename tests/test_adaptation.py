from dataclasses import replace
from itertools import permutations

import keras
import numpy as np
import pytest
import sklearn
import tensorflow as tf
from scipy.linalg import expm
from scipy.stats import zscore
from sklearn.preprocessing import normalize

import har_zoo
from har_zoo import HarZooError, adaptation, augment, models
from har_zoo.adaptation import shallow
from har_zoo.adaptation.codats import reverse_gradient
from har_zoo.adaptation.domains import Domains
from har_zoo.adaptation.selection import SELECTORS, position_weight
from har_zoo.finetuning import score
from har_zoo.layers import sensors
from har_zoo.layers.recurrent import AveragedLSTM
from har_zoo.models.tnnar import ChannelFilters
from har_zoo.models.vacda import UprightChannels
from har_zoo.training import Plan, losses, seeded, train


@pytest.fixture(scope="module")
def domains(wearers):
    """Two sources, and a target of other people."""
    return [wearers[wearers.subject <= 3], wearers[(wearers.subject > 3) & (wearers.subject <= 6)]], wearers[
        wearers.subject > 9
    ]


@pytest.mark.parametrize("method", adaptation.__all__)
def test_each_method_learns_through_keras(method, domains):
    keras.utils.set_random_seed(0)
    (sources, target), model = domains, getattr(adaptation, method)(models.vacda(128, 6), domains[1].classes)
    model.compile()
    model.fit(sources, target.x, batch_size=32, epochs=3, verbose=0)
    assert score(model.classifier, target).accuracy > 55
    loaded = har_zoo.load_pretrained(har_zoo.save_pretrained(model, "saved"))
    np.testing.assert_allclose(
        loaded.predict(target.x[:5], verbose=0), model.predict(target.x[:5], verbose=0), atol=1e-5
    )
    assert loaded.card.training["method"] == method and [d["labelled"] for d in loaded.card.datasets] == [True, False]


def test_vacda_trains_its_classifier_on_a_frozen_encoder(domains):
    model, seen = adaptation.VaCDA(models.vacda(128, 6), domains[1].classes), []
    model.compile()
    note = keras.callbacks.LambdaCallback(
        on_train_end=lambda logs: seen.append(
            [part.get_weights()[0] for part in (model.encoder, model.classifier.head)]
        )
    )
    model.fit(domains[0][0], domains[1].x, steps_per_epoch=2, verbose=0, callbacks=[note])
    (encoder_one, head_one), (encoder_two, head_two) = seen
    assert (encoder_one == encoder_two).all() and (head_one != head_two).any()


def test_vacdas_mmd_is_between_the_domains_with_their_views():
    z, labels = np.random.default_rng(0).normal(size=(4, 6, 64)).astype("float32"), np.arange(6) % 2
    z[1::2] += 1  # a batch is the source, the target, and then a view of each
    plain, pulled = (
        adaptation.VaCDA(models.vacda(), ["a", "b"], weight=weight, ramp_steps=0)._contrast(np.vstack(z), labels)
        for weight in (0, 3)
    )
    assert float(pulled - plain) == pytest.approx(3 * float(losses.mmd(np.vstack(z[::2]), np.vstack(z[1::2]))), 1e-3)


def test_a_pretrained_encoder_and_the_quadratic_estimator(domains):
    model = adaptation.MMD(har_zoo.load_pretrained("mae_hart_lodo_hhar"), domains[1].classes, estimator="quadratic")
    model.compile(run_eagerly=True)
    assert model.fit(*domains, batch_size=8, steps_per_epoch=1, verbose=0).history["alignment"][0] > 0


def test_plain_fit_follows_the_methods_plan(domains, monkeypatch):
    monkeypatch.setattr(adaptation.MMD, "STEPS", 80)
    with seeded(0):
        model = adaptation.MMD(models.tnnar(), domains[1].classes)
    sources, target = domains
    mirrored = replace(target, x=target.x * np.float32([-1, 1, 1, 1, -1, -1]))
    with pytest.raises(HarZooError, match="compile"):
        model.fit(sources, mirrored.x)
    model.compile()
    model.fit(sources, mirrored.x, verbose=0)
    assert int(model.optimizer.iterations) == 80 and float(model.optimizer.learning_rate) < 1e-6
    assert score(model.classifier, mirrored).accuracy > 80


def test_an_optimizer_of_ones_own_is_kept_in_every_stage(domains):
    model = adaptation.VaCDA(models.vacda(128, 6), domains[1].classes)
    model.compile(keras.optimizers.SGD(0.02), run_eagerly=True)
    model.fit(*domains, batch_size=4, steps_per_epoch=1, verbose=0)
    assert isinstance(model.optimizer, keras.optimizers.SGD) and model.run_eagerly
    assert float(model.optimizer.learning_rate) == pytest.approx(0.02)


def test_augmentations_reach_their_share_of_training_windows(wearers):
    x, classes = wearers.x[:400], wearers.classes
    model = adaptation.SourceOnly(models.vacda(128, 6), classes, augmented=0.25)
    assert np.mean((np.asarray(model.varied(x)) != x).any(axis=(1, 2))) == pytest.approx(0.25, abs=0.1)
    assert model.varied(x, training=False) is x
    assert adaptation.MMD(models.tnnar(32, 4), classes).augmentations == ()
    with pytest.raises(HarZooError, match="share"):
        adaptation.MMD(model.encoder, classes, augmented=2)


def test_tnnar_ignores_a_mirrored_mounting_unless_told_not_to(wearers):
    x = wearers.x[::200]
    for mirrored in (True, False):
        encoder = models.tnnar(mirrored=mirrored)
        flipped = encoder(x * np.float32([1, -1, 1, -1, 1, -1]))
        assert np.allclose(encoder(x), flipped, atol=1e-4) == mirrored


def test_channel_filters_against_a_loop():
    layer = ChannelFilters(length=27, channels=2, taps=6, filters=3, span=8, mirrored=False)
    x, kernel = np.random.default_rng(0).normal(size=(2, 27, 2)).astype("float32"), layer.kernel.numpy()
    found = np.asarray(layer(x)).reshape(2, 3, 2, 4)
    for window, span, channel in np.ndindex(2, 3, 2):
        signal, start = x[window, :, channel], 1 + 8 * span
        padded = np.pad(signal - signal.mean(), 3)
        responses = [padded[centre : centre + 6] @ kernel for centre in (start + 2, start + 6)]
        expected = [*np.log(np.abs(responses).mean(axis=0) + 0.01), signal[start : start + 8].mean()]
        np.testing.assert_allclose(found[window, span, channel], expected, atol=1e-4)


def test_the_averaged_lstm_against_the_stock_one():
    x = np.random.default_rng(0).normal(size=(2, 7, 3)).astype("float32")
    layer, stock = AveragedLSTM(3, 5), keras.layers.LSTM(5, return_sequences=True)
    expected = np.mean(stock(x), axis=1)
    layer.set_weights(stock.get_weights())
    np.testing.assert_allclose(layer(x.transpose(1, 0, 2)), expected, atol=1e-5)


def test_magnitudes_and_vertical_parts_against_numpy(wearers):
    x = wearers.x[::300]
    vectors, up = x.reshape(len(x), -1, 2, 3), normalize(x[:, :, :3].mean(axis=1))
    np.testing.assert_allclose(sensors.squared_magnitudes(x), np.square(vectors).sum(axis=-1), rtol=1e-4)
    np.testing.assert_allclose(sensors.vertical_parts(x, x), np.einsum("ntsa,na->nts", vectors, up), atol=1e-4)


def test_upright_channels_survive_a_rotation(wearers):
    x, layer = wearers.x[::300] / 6, UprightChannels()
    turned = augment.rotation(x, keras.random.SeedGenerator(0))
    np.testing.assert_allclose(layer(turned)[..., 6:], layer(x)[..., 6:], atol=0.01)


def test_permuted_axes_are_the_same_for_every_sensor():
    x = np.tile(np.float32([0, 1, 2, 10, 11, 12]), (200, 2, 1))
    orders = np.asarray(augment.permuted_axes(x, keras.random.SeedGenerator(0)))[:, 0]
    assert {tuple(order) for order in orders[:, :3]} == set(permutations(range(3)))
    np.testing.assert_array_equal(orders[:, 3:], orders[:, :3] + 10)


def test_strangan_moves_the_target_towards_the_source_and_leaves_the_classifier(wearers):
    source = wearers.only(["standing", "walking"])
    target = source.x + np.float32([3, 0, 0, 0, 0, 0])
    with seeded(0):
        model = adaptation.STranGAN(models.vacda(128, 6), source.classes)
    transformer, before = model.classifier.encoder.transformer, model.encoder.get_weights()
    np.testing.assert_allclose(transformer(target[:4]), target[:4], atol=1e-5)
    list(model.stages())  # on to the last
    # At a higher rate the map swings past the source and back, and ends anywhere on that swing.
    train(model, Domains(source, target).draw, Plan(250, 16, 4e-4, decay=True))
    assert abs(np.mean(transformer(target)[..., 0]) - source.x[..., 0].mean()) < 1.5
    np.testing.assert_equal(model.encoder.get_weights(), before)


def test_crosshar_rebuilds_hidden_samples_of_standardised_windows(domains, monkeypatch):
    sources, target = domains
    model = adaptation.CrossHAR(models.hart(width=24, depth=1), target.classes, augmentations=[])
    x = target.only(["walking"]).x[:8]
    np.testing.assert_allclose(model.classifier(2 * x + 1), model.classifier(x), atol=1e-3)
    assert np.mean(model._draw_mask(target.x)) == pytest.approx(model.mask_ratio, abs=0.03)

    mask = np.zeros((8, 128, 6), "float32")
    mask[:, 30:50] = 1
    monkeypatch.setattr(model, "_draw_mask", lambda _: mask)
    model.decoder.set_weights([0 * weight for weight in model.decoder.get_weights()])
    found = model.losses_of({"source": x[:4], "target": x[4:]}, training=False)["reconstruction"]
    assert float(found) == pytest.approx(np.mean(zscore(x, axis=1)[:, 30:50] ** 2), rel=1e-2)


def test_gradient_reversal():
    x = tf.constant([1.0, 2.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = reverse_gradient(x, 0.5)
    assert y.numpy().tolist() == [1, 2] and tape.gradient(y, x).numpy().tolist() == [-0.5, -0.5]


@pytest.mark.parametrize("method", SELECTORS)
def test_selectors_prefer_the_source_that_resembles_the_target(method, wearers):
    target, alike = wearers[::2], wearers[1::2]
    shaken = replace(alike, x=alike.x + np.random.default_rng(0).normal(0, 3, alike.x.shape))
    sources = {"shaken": shaken, "alike": alike, "still": alike.only(["sitting"])}
    chosen = har_zoo.select_sources(sources, target.x, k=2, method=method)
    assert chosen[0] == "alike" and len(set(chosen)) == 2


def test_position_weights_break_ties(wearers):
    assert (
        position_weight("left_arm", "right_arm")
        > position_weight("torso", "right_arm")
        > position_weight("left_leg", "right_arm")
    )
    sources = dict.fromkeys(["left_leg", "left_arm"], wearers[1::2])
    assert har_zoo.select_sources(sources, wearers.x[::2], 1, target_position="wrist") == ["left_arm"]
    assert sorted(har_zoo.select_sources(list(sources.values()), wearers.x, 2)) == [0, 1]
    with pytest.raises(HarZooError, match="k must be"):
        har_zoo.select_sources(sources, wearers.x, 3)


@pytest.mark.parametrize("method", shallow.METHODS)
def test_shallow_baselines(method, domains):
    (source, _), target = domains
    assert np.mean(shallow.label_target(method, source.x, source.y, target.x) == target.y) > 0.7
    assert not sklearn.get_config()["enable_metadata_routing"]


def test_selection_refuses_a_target_in_other_units(domains):
    sources, target = domains
    with pytest.raises(HarZooError, match="m/s"):
        har_zoo.select_sources(sources, target.x / 9.81, 1)


def test_the_geodesic_flow_kernel_is_the_integral():
    generator = np.zeros((6, 6))
    generator[2:, :2] = 0.4 * np.random.default_rng(0).normal(size=(4, 2))
    path = [expm(t * (generator - generator.T))[:, :2] for t in np.linspace(0, 1, 2001)]
    np.testing.assert_allclose(
        shallow.geodesic_flow_kernel(path[0], path[-1]), np.mean([p @ p.T for p in path], axis=0), atol=1e-3
    )
