import subprocess
import sys
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import keras
import numpy as np
import pytest
from scipy.stats import zscore

import har_zoo
from har_zoo import HarZooError, models
from har_zoo.pretraining import MAE, Data2Vec, Plan
from har_zoo.pretraining.masking import draw_mask
from har_zoo.pretraining.spectrum import SILENCE, band_edges, log_band_power, spectrum_targets
from har_zoo.training import loop


def test_masks_hide_exactly_their_share_evenly():
    mask = np.asarray(draw_mask(np.zeros((4000, 8, 1)), 5, keras.random.SeedGenerator(0)))
    assert (mask.sum(axis=1) == 5).all() and np.abs(mask.mean(axis=0) - 5 / 8).max() < 0.03


@pytest.mark.parametrize(("builder", "in_place"), [(models.hart, False), (models.ispl, False), (models.ispl, True)])
def test_mae_sees_nothing_of_hidden_frames_and_restores_order(builder, in_place, wearers):
    mae, x = MAE(builder(), decoder_depth=1, in_place=in_place), wearers.x[:1]
    assert (float(mae.penalty()) > 0) == (builder is models.ispl and not in_place)
    mask = keras.ops.array([[1.0, 0, 1, 1, 0, 1, 1, 0]])
    changed = x + np.repeat(mask, 16, axis=1)[..., None]
    np.testing.assert_allclose(*(mae.encode_and_rebuild(each, mask)[1] for each in (x, changed)), atol=1e-5)
    seen = []
    mae.decoder.call = lambda tokens, training: seen.append(np.asarray(tokens - mae.positions)[0]) or tokens
    mae.encode_and_rebuild(x, mask)
    assert np.isclose(seen[0], seen[0][0], atol=1e-5).all(axis=1).tolist() == [1, 0, 1, 1, 0, 1, 1, 0]


@pytest.mark.parametrize(("norm", "axis"), [("layer", 2), ("instance", 1)])
def test_data2vecs_targets(norm, axis, wearers):
    model, x = Data2Vec(models.hart(), top=2, target_norm=norm), wearers.x[:300:100]
    levels = model.encoder.encode_tokens(model.encoder.tokenise(x), False)[-2:]
    expected = zscore(np.mean([zscore(np.asarray(level), axis) for level in levels], axis=0), 2)
    np.testing.assert_allclose(model.targets(x), expected, atol=0.02)
    with pytest.raises(HarZooError, match="target_norm"):
        Data2Vec(model.encoder, target_norm="batch")


@pytest.mark.parametrize("length", [4, 32, 125, 128])
def test_band_powers_are_numpys(length):
    x = np.random.default_rng(length).normal(size=(3, length, 6)).astype("float32")
    power, edges = np.abs(np.fft.rfft(x, axis=1) / length) ** 2, band_edges(length)
    assert edges[0] == 1 and edges[-1] == power.shape[1]
    expected = np.stack([power[:, low:high].sum(axis=1) for low, high in pairwise(edges)], axis=-1)
    np.testing.assert_allclose(log_band_power(keras.ops.array(x)), np.log(expected + SILENCE), atol=1e-3)


@pytest.mark.parametrize("kind", [MAE, Data2Vec])
def test_the_spectrum_loss_is_added_at_its_weight(kind, wearers, monkeypatch):
    monkeypatch.setattr(f"{kind.__module__}.draw_mask", lambda *_: keras.ops.eye(2, 8))
    model, x = kind(models.ispl(framed=True, depth=2), spectrum_weight=3), keras.ops.array(wearers.x[:200:100])
    predictor = model.spectrum_loss.predictor
    predictor.set_weights([np.zeros_like(weight) for weight in predictor.get_weights()])
    with_it = float(model.measure(x, False)["loss"])
    model.spectrum_loss.weight = 0
    targets = np.asarray(spectrum_targets(model.encoder.scaling(x)))
    assert with_it - float(model.measure(x, False)["loss"]) == pytest.approx(3 * np.mean(targets**2), rel=1e-4)
    shifted = spectrum_targets(model.encoder.scaling(keras.ops.roll(x, 5, axis=1)))
    np.testing.assert_allclose(shifted, targets, atol=0.01)  # no phase is left in them


def test_own_encoders(tiny_encoder, wearers):
    trained = har_zoo.pretrain("simclr", tiny_encoder, [wearers], Plan(3, 16), validation=[wearers[:20]], verbose=False)
    assert trained.card.training["steps"] == 3 and trained.card.datasets[0]["name"] == "simulated"
    with pytest.raises(HarZooError, match="works on frames"):
        MAE(tiny_encoder)


def test_objectives_serialise():
    model = MAE(models.ispl(framed=True), mask_ratio=0.5, decoder_depth=1, spectrum_weight=2)
    model.save("mae.keras")
    again = keras.models.load_model("mae.keras")
    assert again.hidden == 4 and all(np.array_equal(a, b) for a, b in zip(model.get_weights(), again.get_weights()))


def test_mirrored_strategy():
    script = """
import sys, numpy as np, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from har_zoo import datasets, models, pretraining as p
data = datasets.load("simulated")[::50]
ispl = lambda: models.ispl(framed=True, depth=2)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
for build in (lambda: p.MAE(models.hart(depth=1), decoder_depth=1), lambda: p.Data2Vec(ispl(), tau=0.5),
              lambda: p.SimCLR(ispl()), lambda: p.Supervised(ispl(), 6)):
    with strategy.scope():
        model = build()
        model.compile()
    watched = getattr(model, "teacher", model.encoder).weights[0]
    before = watched.numpy()
    loss = model.fit(data.x, data.y, batch_size=16, verbose=0).history["loss"][0]
    copies = strategy.experimental_local_results(watched.value)
    print(bool(np.isfinite(loss) and (copies[0].numpy() != before).any() and np.allclose(*copies)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["True"] * 4, done.stderr[-3000:]


def test_a_resumed_run_ends_where_an_unbroken_one_does(wearers, monkeypatch):
    def run(folder, steps=6):
        keras.utils.set_random_seed(0)
        plan = Plan(steps, 8, decay=True, round_steps=2)
        return har_zoo.pretrain("simclr", models.vacda(128, 6), [wearers], plan, checkpoints=folder, verbose=False)

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    unbroken, rounds, train_round = run("a"), [], loop._train_round

    def interrupt_the_second(*arguments):
        rounds.append(1)
        if len(rounds) == 2:
            raise KeyboardInterrupt
        train_round(*arguments)

    monkeypatch.setattr(loop, "_train_round", interrupt_the_second)
    with pytest.raises(KeyboardInterrupt):
        run("b")
    for resumed, expected in zip(run("b").get_weights(), unbroken.get_weights()):
        np.testing.assert_allclose(resumed, expected, atol=1e-6)
    assert len(rounds) == 4
    (checkpoint,) = Path("b").iterdir()
    checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    with pytest.raises(HarZooError, match="Delete it"):
        run("b")
    assert run("b", steps=2).card.training["steps"] == 2  # other settings have a checkpoint of their own


def test_the_command_resumes_after_being_killed(cli, tmp_path):
    har_zoo.save_pretrained(models.vacda(128, 6), "start")
    arguments = [
        "pretrain",
        "simulated",
        "--method",
        "simclr",
        "--encoder",
        "start",
        "--steps",
        "400",
        "--batch-size",
        "16",
        "--output",
        "done",
    ]
    script = "from har_zoo import cli, training; training.loop.CHECKPOINT_EVERY_S = 0; cli.main()"
    process = subprocess.Popen([sys.executable, "-c", script, *arguments], stderr=subprocess.DEVNULL)
    while process.poll() is None and not list(tmp_path.glob("cache/checkpoints/*.safetensors")):
        time.sleep(0.02)
    process.kill()
    process.wait()
    status, _, progress = cli(*arguments)
    assert status == 0 and "400/400" in progress and " 0/400" not in progress
    assert har_zoo.load_pretrained("done").card.datasets[0]["subjects"] == [1, 2, 4, 5, 7, 8, 10, 11]


def test_a_checkpoint_never_serves_changed_data(wearers, tiny_encoder):
    many = wearers[np.arange(20_000) % len(wearers)]
    changed = replace(many, x=many.x.copy())
    changed.x[12_345, 7, 1] += 0.01
    start = har_zoo.save_pretrained(tiny_encoder, "start")
    for data, validation in ((many, ()), (changed, ()), (many, [wearers[:8]]), (many, [wearers[8:16]]), (many, ())):
        encoder = har_zoo.load_pretrained(start)
        har_zoo.pretrain("simclr", encoder, [data], Plan(1, 4), validation=validation, checkpoints="c", verbose=False)
    assert len(list(Path("c").iterdir())) == 4
