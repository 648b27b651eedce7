"""Each fast layer against Keras's own, or against a plain loop."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.spatial.transform import Rotation

from har_zoo.layers.convolution import ShortConv, long_convolution
from har_zoo.layers.dropout import draw_keys, keep_factors
from har_zoo.layers.normalization import BatchNorm, LayerNorm
from har_zoo.layers.recurrent import UnrolledLSTM
from har_zoo.layers.transformer import FoldedAttention, LightConv
from har_zoo.models.anywear import gravity


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("f4")


def randomise(layer):
    layer.set_weights([0.3 * normal(*w.shape, seed=i) for i, w in enumerate(layer.get_weights())])
    return layer.get_weights()


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("length", [1, 3, 8, 25, 128])
def test_long_convolution_and_its_gradient(length):
    x = tf.constant(normal(2, length, 3))
    kernels = [tf.constant(normal(taps, 3, 4) / 5) for taps in (68, 34, 17)]
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, kernels])
        fast = tf.transpose(long_convolution(tf.transpose(x, (1, 0, 2)), kernels), (1, 0, 2))
        slow = tf.concat([tf.nn.conv1d(x, kernel, 1, "SAME") for kernel in kernels], axis=-1)
        outputs = tf.sin(fast), tf.sin(slow)
    close(fast, slow)
    for ours, theirs in zip(*(tape.gradient(output, [x, *kernels]) for output in outputs)):
        close(ours, theirs)


@pytest.mark.parametrize("stride", [1, 2])
def test_short_convolution(stride):
    layer, x = ShortConv(3, 5, stride), normal(2, 10, 3)
    kernel, bias = randomise(layer)
    close(layer(x), tf.nn.conv1d(x, kernel.reshape(-1, 3, 5), stride, "SAME") + bias)


def test_folded_attention_is_multi_head_attention():
    layer, x = FoldedAttention(12, 3), normal(2, 8, 12)
    kernels, biases, output_bias = randomise(layer)
    stock = keras.layers.MultiHeadAttention(3, 12)
    stock(x, x)
    inputs = [part for kernel, bias in zip(kernels, biases) for part in (kernel.transpose(1, 0, 2), bias[:, 0])]
    stock.set_weights([*inputs, kernels[3], output_bias])
    expected, weights = stock(x, x, return_attention_scores=True)
    close(np.reshape(layer(x.reshape(-1, 12), tokens=8), x.shape), expected)

    keep = (normal(2, 8, 3, 8) > 0).astype("f4") * 2
    values = np.einsum("btc,hcd->bhtd", x, kernels[2]) + biases[2]
    dropped = np.einsum("bhqk,bqhk,bhkd,hdc->bqc", weights, keep, values, kernels[3]) + output_bias
    close(np.reshape(layer(x.reshape(-1, 12), tokens=8, keep=keep.reshape(16, 24)), x.shape), dropped)


@pytest.mark.parametrize("taps", [3, 7, 31])
def test_light_convolution_is_a_depthwise_one(taps):
    layer, x = LightConv(8, taps), normal(3, 8, 8)
    kernel = np.repeat(keras.ops.softmax(randomise(layer)[0], axis=0), 2, axis=1)
    close(
        np.reshape(layer(x.reshape(-1, 8), layer.band(8)), x.shape),
        keras.ops.depthwise_conv(x, kernel[..., None], padding="same"),
    )


def test_lstm():
    layer, stock, x = UnrolledLSTM(3, 5), keras.layers.LSTM(5), normal(2, 7, 3)
    stock(x)
    stock.set_weights(randomise(layer))
    close(layer(x.transpose(1, 0, 2)), stock(x))


def test_norms():
    x = 2 + 3 * normal(100, 40, 5)
    close(LayerNorm(5)(x), keras.layers.LayerNormalization(epsilon=1e-6)(x))
    ours, stock = BatchNorm(5), keras.layers.BatchNormalization(momentum=0.9)
    for training in (True, True, False):
        close(ours(x, training=training), stock(x, training=training))


def test_dropout_masks_have_the_right_rate_and_are_uncorrelated():
    keys = draw_keys(20_000, keras.random.SeedGenerator(0))
    factors = np.hstack([keep_factors(keys, 48, 0.3, site) for site in (0, 1)])
    assert np.abs((factors == 0).mean(axis=0) - 0.3).max() < 0.015
    assert factors.mean() == pytest.approx(1, abs=0.01)
    assert np.abs(np.corrcoef(factors.T) - np.eye(96)).max() < 0.05


def test_the_gravity_frame_undoes_any_rotation(wearers):
    acc = wearers.only(["walking", "running"]).x[::20, :, :3].transpose(0, 2, 1)
    turned = (Rotation.random(len(acc), 0).as_matrix() @ acc).astype("f4")
    upright = [np.asarray(gravity.gravity_frame(tf.constant(a))) @ a for a in (acc, turned)]
    np.testing.assert_allclose(*upright, atol=0.01)
    close(upright[0].mean(axis=2)[:, :2], 0)


def test_steadying_removes_the_swing_of_gravity():
    t = np.arange(100) / 50
    pitch = 0.4 * np.sin(2 * np.pi * t)
    acc = Rotation.from_euler("x", pitch[:, None]).inv().apply([0, 0, 9.8])
    gyro = np.outer(np.gradient(pitch, t), [1, 0, 0])
    steady = np.asarray(gravity.steadied(*(tf.constant(v.T[None], "float32") for v in (acc, gyro)), 50))
    assert steady.std(axis=2).max() < 0.05 * acc.std(axis=0).max()
