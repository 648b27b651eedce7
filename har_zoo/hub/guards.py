"""What a card's architecture may ask for. It is examined as plain data, before anything is built or imported."""

import math
from collections.abc import Iterator
from typing import Any

import keras

from har_zoo import registration
from har_zoo.errors import HarZooError

OUR_NAMES = {registration.MODEL, *(f"har_zoo>{kind}" for kind in registration.FORMAT_1_KINDS)}
PLAIN_VALUES = {"__tuple__", "__keras_tensor__", "__tensor__", "__numpy__", "__slice__", "__ellipsis__"}
KERAS_MODULES = {
    "keras.activations",
    "keras.constraints",
    "keras.initializers",
    "keras.layers",
    "keras.ops",
    "keras.regularizers",
    "keras.src.ops.nn",
    "keras.src.ops.numpy",
}
KERAS_CLASSES = {
    ("keras", "Sequential"),
    ("keras", "Model"),
    ("keras", "DTypePolicy"),
    ("keras.src.models.functional", "Functional"),
    ("keras.src.ops.core", "Cast"),
}
# Built-in layers that run code or read files.
FORBIDDEN = {
    *("Lambda", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"),
    *("StringLookup", "IntegerLookup", "TextVectorization"),
}

MAX_SIZE = 500_000_000  # about the numbers that building holds; HART asks for 20 million and iSPL for 22
MAX_PARTS = 20_000
MAX_NESTING = 100
REPEATS = {"depth", "heads", "num_heads", "kernel_size", "kernel_taps", "taps", "frame", "depth_multiplier"}
NOT_SIZES = {"seed", "shared_object_id", "format_version", "keras_history", "input_layers", "output_layers"}


def check_architecture(architecture: Any) -> None:
    """Refuse anything but our own models and Keras's built-in layers, at sizes that fit in memory."""
    total = 0
    for count, part in enumerate(_parts(architecture, 0), 1):
        if not _is_allowed(part):
            raise HarZooError(
                f"A saved model holds no code, so it cannot contain {part['class_name']} from {part.get('module')}. "
                "Use built-in layers, or Keras's own model.save()."
            )
        total += _size(part)
        if total > MAX_SIZE or count > MAX_PARTS:
            raise HarZooError(
                f"The architecture is too large at its {part['class_name']}: a saved model may have up to about "
                f"{MAX_SIZE:,} weights and {MAX_PARTS:,} parts. Its card may be damaged."
            )


def _parts(node: Any, nesting: int) -> Iterator[dict[str, Any]]:
    """Every object that Keras would build."""
    if nesting > MAX_NESTING:
        raise HarZooError("The architecture is too large: it is nested far too deeply. Its card is damaged.")
    if isinstance(node, dict) and "class_name" in node:
        yield node
    if isinstance(node, dict | list):
        for value in node.values() if isinstance(node, dict) else node:
            yield from _parts(value, nesting + 1)


def _is_allowed(part: dict[str, Any]) -> bool:
    kind, module, registered = (str(part.get(key)) for key in ("class_name", "module", "registered_name"))
    if kind in PLAIN_VALUES:
        return "module" not in part
    if kind == "function":
        function = str(part.get("config"))
        is_built_in = any(function in vars(home) for home in (keras.activations, keras.ops))
        return is_built_in and function[0] != "_" and module in {"builtins", *KERAS_MODULES} and ">" not in registered
    if not kind.isidentifier() or kind.startswith("_") or kind in FORBIDDEN:
        return False
    if registered in OUR_NAMES:
        return module.startswith("har_zoo.models.")
    return registered in ("None", kind) and (module in KERAS_MODULES or (module, kind) in KERAS_CLASSES)


def _size(part: dict[str, Any]) -> int:
    """Roughly the most numbers that this part alone could hold: a square matrix, repeated."""
    config = part.get("config")
    if part["class_name"] in PLAIN_VALUES or not isinstance(config, dict):
        return 0
    widest = max(_counts({key: value for key, value in config.items() if key not in REPEATS}), default=1)
    inputs = max(_counts(part.get("build_config")), default=1)
    repeats = math.prod(max(_counts(config[key]), default=1) for key in REPEATS - {"frame"} if key in config)
    # Lists of convolution stages, and frames, multiply the work as depth does.
    stages = len(list(_counts([config.get("stages"), config.get("device_stages")]))) // 3 or 1
    frame = max(_counts(config.get("frame")), default=1)
    return widest * max(widest, inputs, frame**2) * repeats * stages


def _counts(node: Any) -> Iterator[int]:
    """The whole numbers in `node` and the lengths of its lists, without those of the parts inside it."""
    if isinstance(node, int) and node:
        yield abs(node)
    elif isinstance(node, list) and node:
        yield len(node)
        for value in node:
            yield from _counts(value)
    elif isinstance(node, dict) and str(node.get("class_name", "__tuple__")) in PLAIN_VALUES:
        for key, value in node.items():
            if key not in NOT_SIZES:
                yield from _counts(value)
