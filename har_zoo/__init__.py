"""Pretrained Keras models for recognising human activity from wearable sensors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from har_zoo import registration
from har_zoo.errors import HarZooError

__version__ = "0.2.0"

# Each name is imported on first use, so that `import har_zoo` does not load Keras.
_HOMES = {
    "ActivityClassifier": "estimator",
    "LiveClassifier": "timeline",
    "adapt": "adaptation.self_training",
    "classifier": "models.classifier",
    "evaluate": "finetuning",
    "export": "hub.export",
    "finetune": "finetuning",
    "list_pretrained": "hub.catalogue",
    "load_pretrained": "hub.store",
    "predict": "timeline",
    "pretrain": "pretraining.run",
    "read_recording": "recordings.reader",
    "save_pretrained": "hub.store",
    "select_sources": "adaptation.selection",
    "summarise": "timeline",
}
_MODULES = (
    "adaptation",
    "augment",
    "datasets",
    "finetuning",
    "hub",
    "layers",
    "models",
    "pretraining",
    "recordings",
    "signal",
    "training",
)
__all__ = ["HarZooError", *_HOMES, *_MODULES]

if TYPE_CHECKING:
    from har_zoo import adaptation, datasets, models, pretraining  # noqa: F401


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"har_zoo.{name}")
    if name in _HOMES:
        return getattr(import_module(f"har_zoo.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'har_zoo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)


registration.announce_when_keras_loads()
