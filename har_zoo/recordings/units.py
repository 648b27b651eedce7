"""Tells units from the signal itself: gravity has a known size, and turning the device moves it."""

import numpy as np

from har_zoo.errors import HarZooError
from har_zoo.recordings.vocabulary import UNITS
from har_zoo.signal import Stream

# In m/s², over two seconds. Spinning lowers it, and a sprinter's swinging arm raises it.
GRAVITY_RANGE = (4.0, 25.0)
MAX_ACCELERATION = 4000.0  # m/s²: the range of the widest shock sensors
MAX_ROTATION = 140.0  # rad/s


class NoGravity(HarZooError):
    def __init__(self, detail: str) -> None:
        super().__init__(
            f"its acceleration has no gravity ({detail}). Models need total acceleration: "
            "record that, or include the gravity sensor."
        )


def refuse_ruined(values: np.ndarray) -> None:
    if len(values) and (size := np.median(np.abs(values).max(axis=1))) > 1e6:
        raise HarZooError(
            f"its values are ruined (typically {size:.1e}), as when a spreadsheet drops the decimal marks. "
            "Use the app's original export."
        )


def acceleration_unit(values: np.ndarray, rate: float, stated: str | None) -> str:
    """The unit in which `values` contain gravity. A `stated` one is checked."""
    block = min(len(values), round(2 * rate))
    blocks = values[: len(values) // block * block].reshape(-1, block, 3)
    blocks = blocks[:: max(1, len(blocks) // 2000)]
    steady = float(np.median(np.linalg.norm(blocks.mean(axis=1), axis=1)))
    size = float(np.median(np.linalg.norm(blocks, axis=2)))
    looks_like_g = 0.7 < steady < 1.9 and size < 1.7 * steady
    unit = stated or ("g" if looks_like_g else "m/s2")
    in_contract = steady * UNITS["acc"][unit]
    if GRAVITY_RANGE[0] < in_contract < GRAVITY_RANGE[1] and size < 3 * steady:
        return unit
    if size > 50 and in_contract > GRAVITY_RANGE[1]:
        raise HarZooError(
            f"its acceleration looks like raw counts (gravity measures {steady:.0f}). "
            "Convert it to m/s^2 or g; if it is in milli-g, give --acc-unit mg."
        )
    if in_contract >= GRAVITY_RANGE[1] or looks_like_g:
        raise HarZooError(f"gravity measures {steady:.2f}, which cannot be {unit}. Give the true unit with --acc-unit.")
    raise NoGravity(f"its steady part is {steady:.2f} {unit}")


def rotation_unit(gyro: Stream, acc: Stream) -> str:
    """rad/s, the contract's unit, unless the signal plainly cannot be."""
    speed = np.linalg.norm(gyro.values, axis=1)
    if np.quantile(speed, 0.99) > 5000:
        raise HarZooError("its gyroscope looks like raw counts. Convert it, or give its unit with --gyro-unit.")
    if np.quantile(speed, 0.99) > 30 or np.median(speed) > 10:  # beyond what a limb can do
        return "deg/s"
    if np.linalg.norm(acc.values, axis=1).std() > 0.5:  # a lively wearer turns at well over 10 degrees a second
        return "rad/s"
    # A quiet device that really turned this fast would be seen to tilt.
    blocks = np.searchsorted(acc.times, np.linspace(acc.times[0], acc.times[-1] - 0.5, 500)[:, None] + [0, 0.5])
    before, after = acc.values[np.minimum(blocks, len(acc.times) - 1).T] / 9.8
    turning = gyro.values[np.minimum(np.searchsorted(gyro.times, acc.times[blocks[:, 0]]), len(speed) - 1)]
    implied = np.linalg.norm(np.cross(turning, before), axis=1).mean() * 0.5
    return "deg/s" if implied > max(0.05, 12 * np.linalg.norm(after - before, axis=1).mean()) else "rad/s"
