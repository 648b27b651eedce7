"""The input contract: what every loader returns and every hub model takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from har_zoo.errors import HarZooError

RATE = 50.0
LENGTH = 128
CHANNELS = 6
GRAVITY = 9.80665
SENSOR_UNITS = {"acc": "m/s^2", "gyro": "rad/s", "mag": "as recorded"}


def describe(shape: Sequence[int] = (LENGTH, CHANNELS), rate: float = RATE) -> dict[str, Any]:
    """The contract as it is stored in cards and beside exports."""
    sensors = list(SENSOR_UNITS)[: shape[1] // 3]
    return {
        "rate_hz": rate,
        "shape": list(shape),
        "channels": [f"{sensor}_{axis}" for sensor in sensors for axis in "xyz"],
        "units": {sensor: SENSOR_UNITS[sensor] for sensor in sensors},
        "gravity": "included, with Android's signs: +9.8 on z when the screen faces up",
    }


def check_windows(x: Any, shape: Sequence[int] | None = None, *, units: bool = False) -> np.ndarray:
    """Return `x` as finite float32 windows of `shape`; with `units`, also refuse acceleration in g."""
    try:
        with np.errstate(over="ignore"):
            windows = np.asarray(x, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise HarZooError(f"Windows must be one array of numbers: {error}") from error
    wanted = f"(n, {shape[0]}, {shape[1]})" if shape else "(n, samples, channels)"
    if windows.ndim != 3 or (shape and windows.shape[1:] != tuple(shape)):
        transposed = shape and windows.shape[1:] == tuple(shape)[::-1]
        hint = " Swap the last two axes: x.transpose(0, 2, 1)." if transposed else ""
        raise HarZooError(f"Windows must have shape {wanted}, not {windows.shape}.{hint}")
    if not windows.size:
        raise HarZooError(f"There are no windows: the array has shape {windows.shape}.")
    if not (np.isfinite(windows.min()) and np.isfinite(windows.max())):
        bad = np.flatnonzero(~np.isfinite(windows).all(axis=(1, 2)))
        raise HarZooError(
            f"{len(bad)} window(s) hold NaN or infinite values, the first at index {bad[0]}. Drop or fill them."
        )
    if units:
        sample = windows[:: max(1, len(windows) // 512), :, :3]
        size = np.median(np.linalg.norm(sample, axis=-1))
        steady = np.median(np.linalg.norm(sample.mean(axis=1), axis=-1))
        if 0.6 < steady < 1.3 and size < 1.8 * steady:
            raise HarZooError(
                f"The acceleration looks as if it is in g (gravity measures {steady:.2f}). "
                f"Models take m/s^2: multiply the first three channels by {GRAVITY}."
            )
    return windows
