"""Lets `keras.models.load_model` find our models after a bare `import har_zoo`, which loads no Keras."""

from importlib import import_module
from typing import Any

import wrapt

MODELS = {
    "models": ("HART", "ISPL", "TNNAR", "VariationalEncoder", "Anywear", "Classifier"),
    "pretraining": ("MAE", "SimCLR", "Data2Vec", "Supervised", "WornAnywhere"),
    "adaptation": ("SourceOnly", "MMD", "DAN", "DeepCORAL", "CoDATS", "CALDA", "VaCDA"),
}


class _NotYetImported:
    def __init__(self, package: str, name: str) -> None:
        self.package, self.name = package, name

    def from_config(self, config: dict[str, Any]) -> Any:
        return getattr(import_module(f"har_zoo.{self.package}"), self.name).from_config(config)


def announce_models_to_keras() -> None:
    def announce(keras: Any) -> None:
        known = keras.saving.get_custom_objects()
        for package, names in MODELS.items():
            for name in names:
                known.setdefault(f"har_zoo>{name}", _NotYetImported(package, name))

    wrapt.register_post_import_hook(announce, "keras")
