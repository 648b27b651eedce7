"""Our fast layers, rebuilt from stock Keras layers. They are the baseline that speed.py times the objectives on."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import keras
from keras import layers, ops

from har_zoo.layers.base import Part


class _Stack(Part):
    """Wraps a functional model that returns the output of every block."""

    def levels(self, x, training=False):
        return keras.tree.flatten(self.body(x, training=training))


class _LightConv(Part):
    def __init__(self, width, taps):
        super().__init__()
        self.kernel = self.add_weight((taps, 4 if width % 4 == 0 else 3))

    def call(self, x):
        per_channel = ops.repeat(ops.softmax(self.kernel, axis=0), x.shape[-1] // self.kernel.shape[1], axis=1)
        return ops.depthwise_conv(x, per_channel[..., None], padding="same")


class HartStack(_Stack):
    def __init__(self, width, depth, dropout, heads, taps, **kwargs):
        super().__init__(**kwargs)
        x = tokens = keras.Input((None, width))
        outputs, quarter = [], width // 4
        for index in range(depth):
            drop_path = layers.Dropout(dropout * index / max(depth - 1, 1), (None, 1, 1))
            first, middle, last = ops.split(
                layers.LayerNormalization(epsilon=1e-6)(x), [quarter, width - quarter], axis=-1
            )
            first, last = (
                layers.MultiHeadAttention(heads, quarter, dropout=dropout)(part, part) for part in (first, last)
            )
            x += drop_path(
                ops.concatenate([first, _LightConv(width - 2 * quarter, taps[index])(middle), last], axis=-1)
            )
            hidden = layers.Dense(2 * width, "silu")(layers.LayerNormalization(epsilon=1e-6)(x))
            x += drop_path(layers.Dense(width)(layers.Dropout(dropout)(hidden)))
            outputs.append(x)
        self.body = keras.Model(tokens, [*outputs[:-1], layers.LayerNormalization(epsilon=1e-6)(x)])

    def call(self, x, training=False):
        return self.levels(x, training)[-1]


class InceptionStack(_Stack):
    def __init__(self, channels, width, depth, l2, taps, bottleneck, pool=False, **kwargs):
        super().__init__(**kwargs)
        self.width, self.pool, outputs = width, pool, []
        options = {"padding": "same", "activation": "relu", "use_bias": False}
        inputs = keras.Input((None, channels))
        x = first = layers.BatchNormalization()(inputs)
        for index in range(depth):
            narrow, pooled = layers.Conv1D(bottleneck, 1, **options)(x), layers.MaxPool1D(3, 1, "same")(x)
            branches = [(length, narrow) for length in taps] + [(1, pooled)]
            x = ops.concatenate([layers.Conv1D(width // 4, size, **options)(part) for size, part in branches], axis=-1)
            x = ops.relu(layers.BatchNormalization()(x))
            if index == 2:
                x = ops.relu(x + layers.BatchNormalization()(layers.Conv1D(width, 1, use_bias=False)(first)))
            outputs.append(x)
        self.body = keras.Model(inputs, outputs)

    def call(self, x, training=False):
        last = self.levels(x, training)[-1]
        return ops.mean(last, axis=1) if self.pool else last

    def compute_output_shape(self, input_shape):
        return *input_shape[: 1 if self.pool else 2], self.width


class ConvLSTM(Part):
    def __init__(self, channels, units, taps, filters, **kwargs):
        super().__init__(**kwargs)
        stages = [
            (layers.Conv1D(filters, taps, padding="same", activation="relu"), layers.MaxPool1D()) for _ in range(2)
        ]
        self.body = keras.Sequential([keras.Input((None, channels)), *stages[0], *stages[1], layers.LSTM(units)])

    def call(self, x):
        return self.body(x)

    def compute_output_shape(self, input_shape):
        return input_shape[0], self.body.output_shape[1]


@contextmanager
def stock_layers():
    """Models built in this block use stock layers."""
    import importlib

    homes = {
        "models.hart": [HartStack],
        "models.ispl": [InceptionStack],
        "models.tnnar": [ConvLSTM],
    }
    with ExitStack() as patches:
        for home, replacements in homes.items():
            for layer in replacements:
                patches.enter_context(patch.object(importlib.import_module(f"har_zoo.{home}"), layer.__name__, layer))
        yield
