"""Everything that release 0.1 stored, in format 1, is brought to today's format here.

The values below are what that release did. They never follow today's defaults.
"""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from har_zoo import contract, registration
from har_zoo.files import PathLike, replacing
from har_zoo.hub.card import Card
from har_zoo.training import Plan
from har_zoo.training.checkpoints import path_for, without_incidentals
from har_zoo.training.randomness import Draw

# For each kind of model, the arguments that format 1 did not store.
UNSTORED: dict[str, dict[str, Any]] = {
    "HART": {"width": 192, "depth": 6, "frame": 16, "heads": 3, "taps": [3, 7, 15, 31, 31, 31]},
    "ISPL": {"width": 256, "depth": 5, "frame": 16, "taps": [68, 34, 17], "bottleneck": 32},
    "TNNAR": {"taps": 64, "filters": 32, "span": 20, "mirrored": False, "literal": True},
    "VariationalEncoder": {"stages": [[32, 2], [64, 2], [64, 2], [128, 1]], "upright": False},
    "Anywear": {
        "working_rate": 25,
        "descriptor_sizes": {
            "band_edges_hz": [0.2, 0.6, 1.0, 1.4, 1.8, 2.2, 2.6, 3.0, 3.7, 4.5, 5.7, 7.2, 9.2, 12.5, 17.0, 25.1],
            "noise_floor": [0.01, 0.003],
            "pose_waves": 32,
            "kernels": 96,
            "kernel_taps": 9,
            "kernel_positions": 24,
            "kernel_lowerings": [1, 2, 4, 8],
            "early_stages": 3,
            "interacting_blocks": 4,
            "interactions": 384,
        },
    },
    "Classifier": {"dropout": 0.3, "novelty": 0},
    "Head": {"dropout": 0.3},
    "MAE": {"augmentations": [], "in_place": False, "spectrum_weight": 0.0},
    "Data2Vec": {"spectrum_weight": 0.0, "augmentations": []},
    "WornAnywhere": {"sharpness": 12.0, "smoothing": 0.1},
    "SourceOnly": {"augmentations": []},
    "MMD": {"augmentations": [], "ramp_steps": 0},
    "DAN": {"augmentations": [], "ramp_steps": 0},
    "DeepCORAL": {"augmentations": [], "ramp_steps": 0},
    "CoDATS": {"augmentations": [], "weight": 1.0},
    "CALDA": {"augmentations": [], "weight": 1.0, "temperature": 0.1},
    "VaCDA": {
        "hidden": 128,
        "augmentations": ["noise", "scaling", "time_warp", "small_rotation"],
        "supervised_weight": 1.0,
        "projection": 64,
        "weight": 0.0,
        "ramp_steps": 0,
    },
}
# The arguments of the objectives that wrote checkpoints, in their order and with their defaults.
OBJECTIVE_ARGUMENTS: dict[str, dict[str, Any]] = {
    "MAE": {"mask_ratio": 0.6, "decoder_depth": None, "decoder_width": None},
    "Data2Vec": {"mask_ratio": None, "tau": None, "top": None, "beta": 0.5, "target_norm": "layer"},
    "SimCLR": {"augmentations": None, "temperature": 0.1},
    "Supervised": {"classes": None, "augmentations": (), "hidden": 1024},
}
CHECKPOINT_NAMES = "?" * 16 + ".safetensors"


def upgrade_config(config: dict[str, Any]) -> dict[str, Any]:
    """One of our models' configs, from a folder, a `.keras` file or a pickle."""
    if config["format_version"] == 1:
        config = UNSTORED.get(config["kind"], {}) | config | {"format_version": 2}
        if "std" in config and config["std"] is None:
            config["std"] = _default_std(config["channels"])
    if config["kind"] == "Anywear" and "descriptor_sizes" in config:
        config = config | {"kind": "FirstAnywear"}
    return config


def upgrade_card(card: Card) -> Card:
    """Format 1 named the contract's units whatever a model was trained on. Only some cards show that it was so."""
    if card.format_version == 1 and not (card.base or card.command.startswith("har-zoo") or card.scores):
        card = replace(card, input=card.input | contract.UNVERIFIED)
    if card.format_version == 1 and not card.datasets:
        card = replace(card, unrecorded_training=True)
    return replace(card, format_version=registration.FORMAT_VERSION)


def upgrade_weights(stored: dict[str, np.ndarray], version: int, paths: list[str]) -> dict[str, np.ndarray]:
    """Format 1 numbered the weights in the model's order, which is that of `paths`."""
    if version == 1 and len(stored) == len(paths):
        return dict(zip(paths, (stored[key] for key in sorted(stored))))
    return stored


def has_early_checkpoints(folder: PathLike) -> bool:
    return any(Path(folder).glob(CHECKPOINT_NAMES))


def adopt_checkpoint(
    folder: PathLike,
    data: Sequence[np.ndarray],
    objective: keras.Model,
    options: Mapping[str, Any],
    draw: Draw,
    plan: Plan,
) -> bool:
    """Whether release 0.1 left a checkpoint of this run in `folder`. If so, the run goes on from a copy of it.

    Its name was a digest of the arguments as they were given, the first weights, and a sample of the data.
    """
    kind = type(objective).__name__
    if kind not in OBJECTIVE_ARGUMENTS:
        return False
    given = {name: options.get(name, default) for name, default in OBJECTIVE_ARGUMENTS[kind].items()}
    encoder = _as_format_1(keras.saving.serialize_keras_object(objective.encoder))
    config = {"trainable": objective.trainable, "encoder": encoder, **keras.saving.serialize_keras_object(given)}
    digest = hashlib.sha256(json.dumps([kind, asdict(plan), without_incidentals(config)], default=str).encode())
    for array in [*objective.get_weights(), *draw(np.random.default_rng(0), 4096)]:
        digest.update(np.ascontiguousarray(0 if array is None else array).tobytes())
    earlier = Path(folder, f"{digest.hexdigest()[:16]}.safetensors")
    if earlier.exists() and not (current := path_for(folder, objective, plan, data)).exists():
        with replacing(current) as draft:
            shutil.copyfile(earlier, draft)
    return earlier.exists()


def _as_format_1(node: Any) -> Any:
    """A serialised model as format 1 spelled it."""
    if isinstance(node, list | tuple):
        return [_as_format_1(value) for value in node]
    if not isinstance(node, dict):
        return node
    node = {key: _as_format_1(value) for key, value in node.items()}
    if node.get("registered_name") != registration.MODEL:
        return node
    kind = node["class_name"]
    added = {"kind", "format_version", *UNSTORED.get(kind, {})}
    config = {key: value for key, value in node["config"].items() if key not in added}
    if "std" in config and config["std"] == _default_std(config["channels"]) and not any(config["mean"]):
        config |= {"mean": None, "std": None}
    module = node["module"].removesuffix(".first")
    return node | {"module": module, "class_name": kind, "config": config, "registered_name": f"har_zoo>{kind}"}


def _default_std(channels: int) -> list[float]:
    return [6.0 if channel < 3 else 1.0 for channel in range(channels)]
