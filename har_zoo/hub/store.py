"""Saves and loads a model's folder: a card, and weights in a format that holds no code."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np
import safetensors.numpy

from har_zoo import contract
from har_zoo.errors import HarZooError
from har_zoo.files import PathLike, replacing, restore_interrupted
from har_zoo.hub.card import CARD_FILE, Card
from har_zoo.hub.catalogue import locate
from har_zoo.models.base import window_shape
from har_zoo.models.classifier import encoder_of
from har_zoo.models.objective import Objective

WEIGHTS_FILE = "weights.safetensors"
SAVED_MODEL = "saved_model"
_OWN_FILES = {CARD_FILE, WEIGHTS_FILE, SAVED_MODEL, "confusion.png", ".DS_Store"}
_PLAIN_MODULES = {
    None, "builtins", "keras", "keras.activations", "keras.constraints", "keras.initializers", "keras.layers",
    "keras.ops", "keras.regularizers", "keras.src.models.functional", "keras.src.ops.numpy", "keras.src.ops.nn",
}  # fmt: skip
_RUN_CODE = {"Lambda", "__lambda__", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"}


def load_pretrained(name: PathLike) -> keras.Model:
    """A hub model by name, or any saved model by its folder. Its `card` says what it is."""
    folder = locate(name)
    card = Card.read(folder)
    path = folder / WEIGHTS_FILE
    stored = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(stored).hexdigest() != card.sha256:
        raise HarZooError(f"{path} is damaged or missing: its checksum is not the card's. Save or copy it again.")
    _refuse_code(card.architecture)
    try:
        model = keras.saving.deserialize_keras_object(card.architecture, safe_mode=True)
        weights = safetensors.numpy.load(stored)
        if sorted(weights) != (keys := _keys(model)):
            raise ValueError("the names of its weights differ")
        model.set_weights([weights[key] for key in keys])
    except (TypeError, ValueError, KeyError, AttributeError, safetensors.SafetensorError) as error:
        cause = str(error).strip().splitlines()[-1][-200:]
        raise HarZooError(f"The card in {folder} is damaged: its architecture does not fit ({cause}).") from error
    model.card = encoder_of(model).card = card
    return model


def save_pretrained(model: Any, folder: PathLike, *, precision: str = "float32") -> Path:
    """Save an encoder, a classifier or a fitted ActivityClassifier. In float32 it reloads exactly."""
    if hasattr(model, "to_keras"):
        model = model.to_keras()
    if isinstance(model, Objective):
        model = getattr(model, "classifier", model.encoder)
    encoder = encoder_of(model)
    folder = check_destination(folder)
    architecture = json.loads(json.dumps(keras.saving.serialize_keras_object(model)))
    architecture.pop("compile_config", None)
    _refuse_code(architecture)
    weights = _serialise(model, precision)
    card = getattr(model, "card", None)
    # A loaded model that has been trained since no longer earns its card's scores.
    if card is None or card.sha256 not in ("", hashlib.sha256(_serialise(model, card.precision)).hexdigest()):
        card = Card.derive(model if card else encoder)
    card = replace(
        card,
        name=folder.resolve().name,
        classes=list(getattr(model, "classes", [])),
        input=card.input or contract.describe(window_shape(model)),
        precision=precision,
        sha256=hashlib.sha256(weights).hexdigest(),
        architecture=architecture,
    )
    with replacing(folder) as draft:
        draft.mkdir()
        (draft / WEIGHTS_FILE).write_bytes(weights)
        card.write(draft)
    return folder


def check_destination(folder: PathLike) -> Path:
    """Refuse a place that holds anything but a saved model, since saving replaces all of it."""
    folder = Path(folder).expanduser()
    restore_interrupted(folder)
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    if folder.is_file() or names and not {CARD_FILE, WEIGHTS_FILE} <= names:
        raise HarZooError(f"{folder} exists and is not a saved model. Choose a new or empty folder.")
    if others := sorted(names - _OWN_FILES):
        raise HarZooError(f"Saving would delete {', '.join(others)} in {folder}. Move them, or choose another folder.")
    return folder


def _keys(model: keras.Model) -> list[str]:
    return [f"{index:04}.{weight.name}" for index, weight in enumerate(model.weights)]


def _serialise(model: keras.Model, precision: str) -> bytes:
    if precision not in ("float16", "float32"):
        raise HarZooError(f"precision must be 'float32' or 'float16', not {precision!r}.")
    with np.errstate(over="ignore"):
        weights = [w.astype(precision) if w.dtype == np.float32 else w for w in map(np.asarray, model.get_weights())]
    if not weights or not all(np.isfinite(weight).all() for weight in weights):
        raise HarZooError(f"The model has no weights yet, or some are NaN or too large for {precision}.")
    return safetensors.numpy.save(dict(zip(_keys(model), weights)))


def _refuse_code(config: Any) -> None:
    """Allow only our own models and Keras's built-in layers, so that a folder cannot make us run its code."""
    if isinstance(config, dict) and "class_name" in config:
        kind, module = config["class_name"], config.get("module")
        ours = str(config.get("registered_name")).startswith("har_zoo>")
        if str(kind) in _RUN_CODE or not (ours or (module and str(module)) in _PLAIN_MODULES):
            raise HarZooError(
                f"A saved model holds no code, so it cannot contain {kind} from {module}. "
                "Use built-in layers, or Keras's own model.save()."
            )
    if isinstance(config, dict | list):
        for value in config.values() if isinstance(config, dict) else config:
            _refuse_code(value)
