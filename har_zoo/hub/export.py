"""Exports a model, and checks the result against Keras before it is put in place."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np

from har_zoo import contract
from har_zoo.datasets import simulated
from har_zoo.errors import HarZooError, unknown_name
from har_zoo.files import PathLike, replacing
from har_zoo.hub.catalogue import HUB_FOLDER
from har_zoo.hub.formats import FORMATS
from har_zoo.hub.store import SAVED_MODEL, load_pretrained, save_pretrained
from har_zoo.models.base import window_shape

ABOUT_FILE = "har_zoo.json"
# The largest error allowed, as a share of the outputs' size.
FLOAT_TOLERANCE, INT8_TOLERANCE = 2e-3, 0.15


class Exported(NamedTuple):
    path: Path
    about: Path  # JSON with the class names and the input contract
    bytes: int
    error: float  # against Keras, as a share of the outputs' size


def export(model: Any, output: PathLike, format: str = "savedmodel", *, int8: bool = False) -> Exported:
    """Write a model (or a hub name or folder) as "savedmodel", "litert" or "onnx", with its scaling inside."""
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    if int8 and format != "litert":
        raise HarZooError("int8 is for the litert format only.")
    if hasattr(model, "to_keras"):
        model = model.to_keras()
    if not isinstance(model, keras.Model):
        model = load_pretrained(model)
    path, is_folder = Path(output).expanduser(), format == "savedmodel"
    about_path = path / ABOUT_FILE if is_folder else path.with_name(f"{path.name}.json")
    empty = is_folder and path.is_dir() and not any(path.iterdir())
    if path.exists() and not (empty or about_path.is_file() and path.is_dir() == is_folder):
        raise HarZooError(f"{path} exists and is not an earlier export. Choose another path, or remove it.")
    about, x = _about(model), _probe(window_shape(model))
    expected = np.asarray(model(x, training=False))
    with replacing(path) as draft:
        actual = FORMATS[format](model, draft, about, int8)(x)
        error = float(np.linalg.norm(actual - expected) / (np.linalg.norm(expected) + 1e-12))
        if not error <= (INT8_TOLERANCE if int8 else FLOAT_TOLERANCE):
            remedy = " Export it as float." if int8 else ""
            raise HarZooError(f"The {format} export differs from Keras by {error:.1%}, so it was not written.{remedy}")
        with replacing(draft / ABOUT_FILE if is_folder else about_path) as about_draft:
            about_draft.write_text(json.dumps(about, indent=1) + "\n")
    size = sum(file.stat().st_size for file in (path.rglob("*") if is_folder else [path]) if file.is_file())
    return Exported(path, about_path, size, error)


def publish(model: keras.Model, name: str, *, final: bool, hub: Path = HUB_FOLDER) -> Path:
    """For recipes: save to the hub folder in float16, with a SavedModel. Unless `final`, as `<name>_trial`."""
    folder = save_pretrained(model, hub / (name if final else f"{name}_trial"), precision="float16")
    export(folder, folder / SAVED_MODEL)
    return folder


def _about(model: keras.Model) -> dict[str, Any]:
    card, classes = getattr(model, "card", None), getattr(model, "classes", [])
    return {
        "name": card.name if card and card.name else model.name,
        "input": card.input if card and card.input else contract.describe(window_shape(model)),
        "output": "probabilities" if classes else "embedding",
        "classes": classes,
        "licences": {entry["name"]: entry["licence"] for entry in card.datasets} if card else {},
    }


def _probe(shape: tuple[int, int]) -> np.ndarray:
    """Plausible windows of any shape."""
    length, channels = shape
    signals = [
        simulated.simulate(gait, person, length / contract.RATE) for gait in simulated.GAITS for person in range(4)
    ]
    return np.stack(signals).take(range(channels), axis=2, mode="wrap")
