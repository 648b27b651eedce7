"""anywear: an encoder for a device worn anywhere, at any angle."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops

from har_zoo.contract import CHANNELS, LENGTH, RATE
from har_zoo.errors import HarZooError
from har_zoo.layers.base import Part, Shape, Tensor, as_float32, unit_length
from har_zoo.layers.trunk import ConvTrunk
from har_zoo.models.anywear.bridge import Bridge
from har_zoo.models.anywear.motion import DeviceMotion, UprightMotion
from har_zoo.models.anywear.spectrum import Spectrum
from har_zoo.models.base import Encoder

Stages = Sequence[Sequence[int]]
MOST_SAMPLES = 4000  # that a window may be resampled or padded to
POSED_BLOCKS = ("axes", "device")  # the other blocks ignore the device's angle


def _log_mean(level: Tensor) -> Tensor:
    return ops.log(0.1 + as_float32(level))


class Gain(Part):
    """A learned scale for each column. It is kept as a logarithm, so that small and large ones learn alike."""

    def __init__(self, first: np.ndarray) -> None:
        super().__init__(dtype="float32")
        self.log_gain = self.add_weight(first.shape, lambda shape, dtype: np.log(first, dtype="f4"), name="log_gain")

    def call(self, x: Tensor) -> Tensor:
        return x * ops.exp(self.log_gain)


class UprightNetwork(Part):
    """The motion in the gravity frame. Its last stage, at unit length, is what a classifier of activities reads."""

    def __init__(self, motion: UprightMotion, stages: Stages, early_stages: bool) -> None:
        super().__init__(name="upright", dtype="float32")
        self.motion, self.trunk = motion, ConvTrunk(motion.channels, stages)
        self.kept_stages = len(stages) - 1 if early_stages else 0
        early_width = sum(filters for filters, _ in stages[: self.kept_stages])
        self.widths = {"activity": self.trunk.width, "early_stages": early_width}
        self.gain = Gain(np.repeat([0.8, 0.04], list(self.widths.values())))

    def blocks(self, x: Tensor, training: bool = False) -> list[Tensor]:
        *early, last = (as_float32(level) for level in self.trunk.levels(self.motion(x), training))
        return [unit_length(last), *(_log_mean(level) for level in early[: self.kept_stages])]


class DeviceNetwork(Part):
    """The spectrum, and the motion on the device's own axes. Every stage is kept: early ones suit new activities."""

    def __init__(self, spectrum: Spectrum, motion: DeviceMotion, stages: Stages) -> None:
        super().__init__(name="device", dtype="float32")
        self.spectrum, self.motion, self.trunk = spectrum, motion, ConvTrunk(motion.channels, stages)
        self.widths = {**spectrum.widths, "device": sum(filters for filters, _ in stages)}
        self.gain = Gain(np.repeat([0.2, 0.15, 0.07], list(self.widths.values())))

    def blocks(self, x: Tensor, training: bool = False) -> list[Tensor]:
        levels = self.trunk.levels(self.motion(x), training)
        return [self.spectrum(x), *(_log_mean(level) for level in levels)]


class SideBySide(Part):
    """The networks' blocks, which `widths` lists, each column at its learned scale."""

    def __init__(self, networks: Sequence[UprightNetwork | DeviceNetwork]) -> None:
        super().__init__(name="features", dtype="float32")
        self.networks = list(networks)
        self.widths = {name: width for network in networks for name, width in network.widths.items()}

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        scaled = [network.gain(ops.concatenate(network.blocks(x, training), axis=1)) for network in self.networks]
        return ops.concatenate(scaled, axis=1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], sum(self.widths.values())


class Anywear(Encoder):
    """Two small convolutional networks side by side: one ignores the device's angle, and the other records it.

    Args:
        length, channels: The window's shape: at least 16 samples of 3, 6 or 9 channels.
        rate: Samples a second.
        descriptors: Without them, it is the upright network alone, to which the device's angle does not matter.
        stages: The filters and stride of each of the upright network's convolutions. With none, it is left out.
        field: The usual size of a magnetometer's readings.
        early_stages: Whether the embedding holds every stage of the upright network, or only the last.
        device_stages: The same as `stages`, for the network on the device's own axes.
        working_rates: The rates to which the two networks lower the signal.
        bands_hz: The middle of each band of the spectrum.
        noise: In m/s² and rad/s. Below these levels, devices differ by their noise alone.
        bridged: Bring windows to 50 Hz and six channels first, so that the hub's weights suit any device.

    Example:
        embeddings = har_zoo.models.anywear().predict(x)
    """

    xla = True

    def __init__(
        self,
        length: int = LENGTH,
        channels: int = CHANNELS,
        rate: float = RATE,
        descriptors: bool = True,
        stages: Stages = ((48, 1), (64, 2), (96, 2), (96, 1), (128, 2), (192, 1)),
        field: float = 1.0,
        early_stages: bool = True,
        device_stages: Stages = ((128, 1), (96, 2), (128, 2), (160, 1)),
        working_rates: Sequence[float] = (25, 12.5),
        bands_hz: Sequence[float] = (0.4, 0.8, 1.2, 1.6, 2.0, 2.4, 2.8, 3.4, 4.1, 5.1, 6.4, 8.2, 11.0, 15.0, 21.0),
        noise: Sequence[float] = (0.005, 0.0015),
        bridged: bool = False,
        **kwargs: Any,
    ) -> None:
        if channels not in (3, 6, 9) or length < 16:
            raise HarZooError(f"anywear takes at least 16 samples of 3, 6 or 9 channels, not {length} of {channels}.")
        if max(length * RATE / rate if bridged else 0, rate / bands_hz[0]) > MOST_SAMPLES:
            raise HarZooError(f"At {rate:g} Hz, anywear would need over {MOST_SAMPLES} samples. Resample first.")
        bridge = Bridge(length, channels, rate) if bridged else None
        taken = (length, channels, rate) if bridge is None else (bridge.length, CHANNELS, RATE)
        networks: list[UprightNetwork | DeviceNetwork] = []
        if stages:
            networks.append(UprightNetwork(UprightMotion(*taken, field, working_rates[0]), stages, early_stages))
        if descriptors:
            spectrum, motion = Spectrum(*taken, bands_hz, noise), DeviceMotion(*taken, working_rates[1])
            networks.append(DeviceNetwork(spectrum, motion, device_stages))
        features = SideBySide(networks)

        self.connect("anywear", length, channels, [features] if bridge is None else [bridge, features], **kwargs)
        self.features, self.rate = features, rate

        self.configure(
            rate=rate,
            descriptors=descriptors,
            stages=stages,
            field=field,
            early_stages=early_stages,
            device_stages=device_stages,
            working_rates=working_rates,
            bands_hz=bands_hz,
            noise=noise,
            bridged=bridged,
        )

    def block_names(self) -> np.ndarray:
        """The block that each column of the embedding belongs to."""
        return np.repeat(list(self.features.widths), list(self.features.widths.values()))
