"""HART's blocks. Tokens travel as one `(batch * tokens, width)` matrix, so that each product is a large one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from har_zoo import backend
from har_zoo.layers.base import Part, Tensor, constant, dense
from har_zoo.layers.dropout import draw_keys, keep_factors
from har_zoo.layers.normalization import LayerNorm


class FoldedAttention(Part):
    """Self-attention whose query and key matrices, and value and output matrices, are multiplied once a step."""

    def __init__(self, width: int, heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        limit = (6 / (width + heads * width)) ** 0.5
        # Query, key, value and output, stacked: fewer variables make a faster optimizer.
        self.kernels = self.add_weight(
            (4, heads, width, width), keras.initializers.RandomUniform(-limit, limit), name="kernels"
        )
        self.biases = self.add_weight((3, heads, 1, width), "zeros", name="biases")
        self.output_bias = self.add_weight((width,), "zeros", name="output_bias")

    def call(self, x: Tensor, *, tokens: int, keep: Tensor = None) -> Tensor:
        heads, width = self.kernels.shape[1], x.shape[-1]
        query, key, value, output = ops.unstack(ops.convert_to_tensor(self.kernels))
        # The key's bias cancels in the softmax.
        query_bias, _, value_bias = ops.unstack(ops.convert_to_tensor(self.biases))
        key = ops.transpose(key, (0, 2, 1)) / width**0.5
        probes = x @ ops.reshape(ops.transpose(query @ key, (1, 0, 2)), (width, -1))
        probes = ops.reshape(probes + ops.reshape(query_bias @ key, (-1,)), (-1, tokens * heads, width))
        windows = ops.reshape(x, (-1, tokens, width))
        weights = ops.softmax(probes @ ops.transpose(windows, (0, 2, 1)))
        offsets = ops.reshape(value_bias @ output, (heads, width))
        if keep is None:
            offset = ops.sum(offsets, axis=0)
        else:  # after dropout, a head's weights no longer add up to one
            weights = weights * ops.reshape(keep, (-1, tokens * heads, tokens))
            offset = ops.reshape(ops.sum(weights, axis=-1), (-1, heads)) @ offsets
        mixed = ops.reshape(weights @ windows, (-1, heads * width))
        return mixed @ ops.reshape(value @ output, (-1, width)) + (offset + self.output_bias)


class LightConv(Part):
    """A convolution over tokens with one softmax-normalised kernel for each head, as a banded matrix."""

    def __init__(self, width: int, taps: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        heads = next(count for count in (4, 3, 2, 1) if width % count == 0)
        self.kernel = self.add_weight((taps, heads), "glorot_uniform", name="kernel")

    def band(self, tokens: int) -> Tensor:
        """`(heads, tokens, tokens)`, whatever the kernel's length."""
        taps, heads = self.kernel.shape
        tap = np.arange(tokens) - np.arange(tokens)[:, None] + (taps - 1) // 2
        kernel = ops.transpose(ops.softmax(self.kernel, axis=0))
        return ops.reshape(kernel @ constant(tap.ravel() == np.arange(taps)[:, None], kernel), (heads, tokens, tokens))

    def call(self, x: Tensor, band: Tensor) -> Tensor:
        (heads, tokens, _), width = band.shape, x.shape[-1]
        by_head = ops.transpose(ops.reshape(x, (-1, tokens, heads, width // heads)), (2, 1, 0, 3))
        mixed = band @ ops.reshape(by_head, (heads, tokens, -1))
        mixed = ops.transpose(ops.reshape(mixed, (heads, tokens, -1, width // heads)), (2, 1, 0, 3))
        return ops.reshape(mixed, (-1, width))


class HartBlock(Part):
    """Attention on the outer quarters of the channels and a light convolution on the middle, then an MLP."""

    def __init__(self, width: int, heads: int, taps: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads, self.dropout = heads, dropout
        self.mixer_norm = LayerNorm(width)
        self.first = FoldedAttention(width // 4, heads)
        self.middle = LightConv(width - 2 * (width // 4), taps)
        self.last = FoldedAttention(width // 4, heads)
        self.mlp_norm = LayerNorm(width)
        self.expand = dense(width, 2 * width, "silu")
        self.reduce = dense(2 * width, width)

    def call(self, x: Tensor, band: Tensor, keys: Tensor = None, drop_path: Tensor = None) -> Tensor:
        """What differs from block to block, but for the weights, is an argument: one compilation serves them all."""
        width, tokens = x.shape[-1], band.shape[-1]

        def keep(site: int, columns: int) -> Tensor:
            return None if keys is None else keep_factors(keys, columns, self.dropout, site, x.dtype)

        def residual(site: int, update: Tensor) -> Tensor:
            if keys is None:
                return update
            survives = keep_factors(keys[::tokens], 1, drop_path, site, x.dtype)
            return update * ops.reshape(ops.tile(survives, (1, tokens)), (-1, 1))

        first, middle, last = ops.split(self.mixer_norm(x), [width // 4, width - width // 4], axis=-1)
        mixed = [
            self.first(first, tokens=tokens, keep=keep(0, self.heads * tokens)),
            self.middle(middle, band),
            self.last(last, tokens=tokens, keep=keep(1, self.heads * tokens)),
        ]
        x = x + residual(2, ops.concatenate(mixed, axis=-1))
        hidden = self.expand(self.mlp_norm(x))
        if (kept := keep(3, 2 * width)) is not None:
            hidden = hidden * kept
        return x + residual(4, self.reduce(hidden))


class HartStack(Part):
    """Blocks and a final layer norm, on `(batch, tokens, width)`. Blocks past the end of `taps` repeat its last."""

    def __init__(self, width: int, depth: int, dropout: float, heads: int, taps: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.blocks = [HartBlock(width, heads, taps[min(i, len(taps) - 1)], dropout) for i in range(depth)]
        self.norm = LayerNorm(width)
        self.seeds = keras.random.SeedGenerator()
        self.heads, self.dropout = heads, dropout

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return self.levels(x, training)[-1]

    def levels(self, x: Tensor, training: bool = False) -> list[Tensor]:
        """The output of every block. The last has been through the final norm."""
        batches, tokens, depth = [x], x.shape[1], len(self.blocks)
        if training and self.trainable and self.dropout:
            batches.append(ops.reshape(draw_keys(ops.shape(x)[0] * depth * tokens, self.seeds), (-1, depth, tokens)))
        return backend.in_halves(partial(self._run, [block.middle.band(tokens) for block in self.blocks]), *batches)

    def _run(self, bands: list[Tensor], x: Tensor, keys: Tensor = None) -> list[Tensor]:
        _, tokens, width = x.shape
        x, outputs, policy = ops.reshape(x, (-1, width)), [], self.dtype_policy.name
        for index, (block, band) in enumerate(zip(self.blocks, bands)):
            noise = []
            if keys is not None:
                drop_path = self.dropout * index / max(len(self.blocks) - 1, 1)
                noise = [ops.reshape(keys[:, index], (-1, 1)), ops.convert_to_tensor(drop_path, "float32")]
            weights = [weight for weight in block.weights if weight is not block.middle.kernel]
            x = backend.compiled(block, weights, (HartBlock, self.heads, self.dropout, policy))(x, band, *noise)
            outputs.append(x)
        outputs[-1] = backend.compiled(self.norm, self.norm.weights, (LayerNorm, policy))(x)
        return [ops.reshape(output, (-1, tokens, width)) for output in outputs]
