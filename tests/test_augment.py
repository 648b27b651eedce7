import keras
import numpy as np
import pytest
import tensorflow as tf

from har_zoo import augment


@pytest.fixture
def seeds():
    return keras.random.SeedGenerator(0)


@pytest.mark.parametrize("name", augment.AUGMENTATIONS)
def test_each_runs_in_the_graph_and_differs_by_window_and_call(name, wearers, seeds):
    x = np.repeat(wearers.x[:1], 32, axis=0)
    change = tf.function(lambda x: augment.apply([name], x, seeds), input_signature=[tf.TensorSpec((None, 128, 6))])
    first, second = change(x).numpy(), change(x).numpy()
    assert first.shape == x.shape and first.std(axis=0).max() > 0.01 and not np.allclose(first, second)


def test_rotations_are_proper_and_uniform(seeds):
    matrices = np.asarray(augment.rotation_matrices(4000, seeds))
    np.testing.assert_allclose(np.linalg.det(matrices), 1, atol=1e-4)
    np.testing.assert_allclose(matrices @ matrices.transpose(0, 2, 1) - np.eye(3), 0, atol=1e-4)
    assert np.abs(matrices.mean(axis=0)).max() < 0.04


def test_one_rotation_is_shared_and_a_mirror_reverses_handedness(wearers, seeds):
    def alignment(x):
        return np.sum(np.asarray(x)[..., :3] * np.asarray(x)[..., 3:], axis=-1)

    x = tf.constant(wearers.x[:20])
    np.testing.assert_allclose(alignment(augment.rotation(x, seeds)), alignment(x), atol=1e-3)
    mirrored = augment.mirror(x, seeds)
    sign = np.where(np.any(mirrored != x, axis=(1, 2)), -1, 1)[:, None]
    np.testing.assert_allclose(alignment(mirrored), sign * alignment(x), atol=1e-3)


def test_time_warp_keeps_order_and_both_ends(seeds):
    warped = np.asarray(augment.time_warp(tf.tile(tf.range(128.0)[None, :, None], (9, 1, 3)), seeds))[..., 0]
    assert (np.diff(warped) > 0).all()
    np.testing.assert_allclose(warped[:, [0, -1]], [[0, 127]] * 9, atol=1e-3)
