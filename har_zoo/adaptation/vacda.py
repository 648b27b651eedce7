"""VaCDA: a variational autoencoder with two contrastive losses, then a classifier on its frozen code."""

from collections.abc import Iterator, Sequence
from typing import Any

import keras
from keras import ops

from har_zoo.adaptation.base import Batch, Pulling, Results
from har_zoo.layers.base import Tensor, as_float32, dense
from har_zoo.models.encoders import channel_spread
from har_zoo.training import losses


class VaCDA(Pulling):
    """Learns one code for all domains from each window and an augmented view of it, then classifies that code.

    The encoder's embedding is the latent mean. `fit` runs both stages, the second for half as many steps.

    Args:
        encoder, classes: As for `SourceOnly`, whose further arguments it takes too.
        contrastive: False leaves the autoencoder alone, which is the paper's ablation.
        reconstruction_weight, supervised_weight: Against the self-supervised contrastive loss.
        temperature: Of both contrastive losses.
        hidden: The width of the head's hidden layer.
        projection: The width of a projection head for the contrastive losses. With 0 they act on the code itself.
        weight, ramp_steps: Of an MMD between the domains' codes, which joins the contrastive losses. The paper has
            none, and with 0 the target gains nothing over `SourceOnly`.

    Example:
        model = har_zoo.adaptation.VaCDA(har_zoo.models.vacda(128, 6), source.classes)
        model.compile()
        model.fit(source, target.x)

    Khisa and Chakma, "VaCDA: Variational Contrastive Alignment-based Scalable Human Activity Recognition", 2025,
    https://doi.org/10.48550/arXiv.2505.04907
    """

    REPORTS = ("reconstruction", "kl", "contrast", "source_loss")
    AUGMENTED = 0.75  # the other views are the windows themselves, so that the code may keep some of the pose

    def __init__(
        self,
        encoder: keras.Model,
        classes: Sequence[str],
        contrastive: bool = True,
        reconstruction_weight: float = 1.0,
        temperature: float = 0.1,
        hidden: int = 128,
        supervised_weight: float = 10.0,
        projection: int = 0,
        weight: float = 10.0,
        ramp_steps: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(encoder, classes, weight, ramp_steps, hidden=hidden, **kwargs)
        self.contrastive, self.temperature = contrastive, temperature
        self.reconstruction_weight, self.supervised_weight = reconstruction_weight, supervised_weight
        self.values = self.window_shape[0] * self.window_shape[1]
        self.log_variance = dense(self.width, self.width, bias_initializer=keras.initializers.Constant(-4))
        self.decoder = [dense(self.width, 256, "relu"), dense(256, self.values)]
        self.projection = [dense(self.width, 128, "relu"), dense(128, projection)] if projection else []
        self.classifying = False
        self.configure(
            contrastive=contrastive,
            reconstruction_weight=reconstruction_weight,
            temperature=temperature,
            supervised_weight=supervised_weight,
            projection=projection,
        )

    def stages(self) -> Iterator[float]:
        self.classifying, self.encoder.trainable = False, True
        yield 1
        self.classifying, self.encoder.trainable = True, False
        yield 0.5

    def losses_of(self, batch: Batch, training: bool) -> Results:
        return self._classification(batch, training) if self.classifying else self._representation(batch, training)

    def _with_views(self, x: Tensor) -> Tensor:
        return ops.concatenate([x, self.varied(x)])

    def _representation(self, batch: Batch, training: bool) -> Results:
        x = self._with_views(ops.concatenate([batch["source"], batch["target"]]))
        mean = self.encoder(x, training=training)
        log_variance = ops.clip(as_float32(self.log_variance(mean)), -12, 4)
        z = mean + ops.exp(log_variance / 2) * keras.random.normal(ops.shape(mean), seed=self.seeds)
        rebuilt = as_float32(self.decoder[1](self.decoder[0](z)))
        reconstruction = ops.mean(
            ops.square(rebuilt - ops.reshape(x / channel_spread(self.encoder), (-1, self.values)))
        )
        kl = losses.gaussian_kl(mean, log_variance)
        contrast = self._contrast(z, batch["label"]) if self.contrastive else ops.zeros(())
        # The ELBO for each input value, so that it weighs the same against the contrast for any window.
        loss = self.reconstruction_weight * reconstruction + kl / self.values + contrast
        return {"loss": loss, "reconstruction": reconstruction, "kl": kl, "contrast": contrast}

    def _contrast(self, z: Tensor, labels: Tensor) -> Tensor:
        for layer in self.projection:
            z = layer(z)
        parts = ops.split(z, 4)
        source, target = ops.concatenate(parts[::2]), ops.concatenate(parts[1::2])  # each with its views
        by_label = losses.supervised_contrastive(source, ops.concatenate([labels, labels]), self.temperature)
        contrast = losses.nt_xent(z, self.temperature) + self.supervised_weight * by_label
        return contrast + self.pull() * losses.mmd(source, target)

    def _classification(self, batch: Batch, training: bool) -> Results:
        codes = self.encoder(self._with_views(batch["source"]), training=False)
        loss = 2 * self.source_loss(codes, ops.concatenate([batch["label"]] * 2), training)
        return {"loss": loss, "source_loss": loss}
