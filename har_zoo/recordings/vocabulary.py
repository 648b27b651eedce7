"""The column names and units of every app that we know. A new app is a few rows here."""

import math
import re
import unicodedata
from typing import NamedTuple

from har_zoo.contract import GRAVITY

# The factor that takes each unit to the contract's.
UNITS = {
    "acc": {"m/s2": 1.0, "g": GRAVITY, "mg": GRAVITY / 1000, "ft/s2": 0.3048},
    "gyro": {"rad/s": 1.0, "deg/s": math.pi / 180, "mdeg/s": math.pi / 180_000},
    "time": {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0},
}
_SPELLINGS = {
    "m/s2": r"m/?s(ec)?-?2|m/s/s|mps2|mss", "g": r"gs?|g-?force", "mg": r"milli-?g",
    "rad/s": r"rad(ians?)?(/|per|p)?(s|sec|second)(-1)?", "deg/s": r"(deg(rees?)?|°|o)(/|per)?(s|sec|second)(-1)?|dps",
    "mdeg/s": r"mdps", "s": r"sec(ond)?s?", "ms": r"msecs?|millis(econds?)?", "us": r"μs|usecs?|micros(econds?)?",
    "ns": r"nanos(econds?)?", "min": r"minutes?",
}  # fmt: skip


class Rule(NamedTuple):
    """Three columns of one quantity. Patterns match names reduced to letters and digits; `@` is the axis."""

    app: str
    quantity: str  # acc (with gravity), linear (without), gravity or gyro
    column: str
    file: str = ".*"
    unit: str | None = None  # where the header gives none
    ios: bool = False
    clock: str | None = None  # the sensor's own time column


# What shows that a file is an app's: a pattern in its column names or the lines above them.
APPS = {
    "sensor_logger": "secondselapsed",
    "phyphox": r"^ time (\w*acceleration|gyroscope)?x ",
    "physics_toolbox": " gfx |targetsamplerate",
    "androsensor": "timesincestart",
    "metawear": " epoch .* xaxis ",
    "sensorlog": "loggingtime|sincereboot",
    "shimmer": "shimmer|accel(ln|wr)x",
    "actigraph": "actigraph",
    "xsens_dot": "sampletimefine",
    "arduino": "^ ax ay az gx gy gz $",
    "plain": "",
}
_ACC = "(?:acc|accl|accel|acceleration|accelerometer|a)"
_GYRO = "(?:gyr|gyro|gyroscope|rotationrate|angularvelocity|angularrate|angvel|g|w|ω|omega)"
_LINEAR = f"(?:(?:lin|linear|free|user|body){_ACC})"
_AXIS = "@(?:axis)?"


def _either_order(word: str) -> str:
    return f"{word}{_AXIS}|{_AXIS}{word}"


# A column belongs to the first rule that matches it. Of two sets of one quantity, the earlier is preferred.
RULES = [
    Rule("sensor_logger", "acc", "@", ".*totalacceleration.*"),
    Rule("sensor_logger", "acc", "@", ".*accelerometeruncalibrated.*"),
    Rule("sensor_logger", "linear", "@", ".*accelerometer.*", "m/s2"),
    Rule("sensor_logger", "gyro", "@", ".*gyroscope", "rad/s"),
    Rule("sensor_logger", "gyro", "@", ".*gyroscope.*", "rad/s"),
    Rule("physics_toolbox", "acc", "gf@", unit="g"),
    Rule("physics_toolbox", "linear", "a@", unit="m/s2"),
    Rule("physics_toolbox", "gyro", "[wω]@", unit="rad/s"),
    Rule("sensorlog", "acc", "accelerometeracceleration@", unit="g", ios=True, clock="accelerometertimestamp.*"),
    Rule("sensorlog", "linear", "motionuseracceleration@", unit="g", ios=True, clock="motiontimestamp.*"),
    Rule("sensorlog", "gravity", "motiongravity@", unit="g", ios=True, clock="motiontimestamp.*"),
    Rule("sensorlog", "gyro", "motionrotationrate@", unit="rad/s", clock="motiontimestamp.*"),
    Rule("sensorlog", "gyro", "gyrorotation@", unit="rad/s", clock="gyrotimestamp.*"),
    Rule("shimmer", "acc", ".*accelwr@(?:cal)?"),  # the wide-range one: the low-noise one clips at 2 g
    Rule("shimmer", "acc", ".*accelln@(?:cal)?"),
    Rule("shimmer", "gyro", ".*gyro@(?:cal)?", unit="deg/s"),
    Rule("actigraph", "acc", "accelerometer@", unit="g"),
    Rule("actigraph", "gyro", "gyroscope@", unit="deg/s"),
    Rule("xsens_dot", "gyro", "gyr@", unit="deg/s"),
    Rule("plain", "linear", "useracceleration@", ios=True),  # Core Motion's names
    Rule("plain", "linear", _either_order(_LINEAR)),
    Rule("plain", "acc", _either_order(f"(?:total|raw)?{_ACC}")),
    Rule("plain", "gravity", _either_order("grav(?:ity)?")),
    Rule("plain", "gyro", _either_order(_GYRO)),
    # Bare x, y and z: the file's name tells the sensor, or else the unit does.
    Rule("plain", "linear", _AXIS, ".*(?:linear|withoutg).*"),
    Rule("plain", "gravity", _AXIS, ".*gravity.*"),
    Rule("plain", "gyro", _AXIS, ".*gyr.*"),
    Rule("plain", "acc", _AXIS, ".*acc.*"),
    Rule("plain", "other", _AXIS, ".*(?:magnet|orientation|attitude|location|compass).*"),
    Rule("plain", "gyro_by_unit", _AXIS),
    Rule("plain", "acc", _AXIS),
]

# Time columns, the most trusted first, with the unit that the name implies.
CLOCKS = [
    ("secondselapsed", "s"),
    ("timesincestart.*", "ms"),
    ("sampletimefine", "us"),
    ("epoch|.*timestampunix.*|unix(?:time)?(?:stamp)?", None),
    ("seconds?|secs?", "s"),
    ("millis(?:econds)?|ms", "ms"),
    ("micros(?:econds)?|us", "us"),
    ("nanos(?:econds)?|ns", "ns"),
    ("time|timestamps?|t|ts|datetime|zeit|temps|tiempo", None),
    ("(?!timezone).*(?:time|elapsed).*|yyyy.*|date", None),
]
LABEL_COLUMN = "label|labels|activity|class|activitylabel|activityname"
PERSON_COLUMN = "(?:subject|user|person|participant)(?:id)?"
# Words that tell the files of one recording apart.
SENSOR_WORDS = (
    r"(?<![a-z])(?:(?:total|linear)[ _-]?)?(?:accel(?:erometer|eration)?|acc|gyro(?:scope)?|gyr|gravity|magnetometer)"
    r"(?:uncalibrated)?(?![a-z])|[\d.]+hz"
)


def reduce_name(text: str) -> str:
    # Physics Toolbox writes a subscript gamma for y.
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).lower().replace("γ", "y"))


def normalise_unit(text: str) -> str:
    text = re.sub(r"[\s()\[\]^*·_]", "", unicodedata.normalize("NFKC", text).lower().replace("−", "-"))
    return next((unit for unit, pattern in _SPELLINGS.items() if re.fullmatch(pattern, text)), text)


def is_unit(text: str) -> bool:
    return any(normalise_unit(text) in units for units in UNITS.values())


def split_unit(header: str) -> tuple[str, str | None]:
    """A header's reduced name and its unit: from brackets, or from a last word that is a known unit."""
    bracketed = re.fullmatch(r"([^(\[]+)[(\[](.*)[)\]]\s*", header, re.DOTALL)
    if bracketed and bracketed[2].strip().lower() not in ("x", "y", "z"):
        return reduce_name(bracketed[1]), normalise_unit(bracketed[2])
    for separator in re.finditer(r"(?<=\w)(?: in |[ _/.-]+)", header.strip()[:80]):
        if is_unit(unit := header.strip()[separator.end() :]):
            return reduce_name(header.strip()[: separator.start()]), normalise_unit(unit)
    return reduce_name(header), None
