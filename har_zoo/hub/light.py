"""A hub classifier's own LiteRT export, which starts in milliseconds where TensorFlow takes seconds."""

from pathlib import Path
from typing import Any

import numpy as np

from har_zoo import contract
from har_zoo.hub.card import Card
from har_zoo.hub.catalogue import HUB_FOLDER, list_pretrained
from har_zoo.progress import native_logs_hidden

BATCH = 16  # the fastest, since its layers stay in the cache


def light_path(name: str, hub: Path = HUB_FOLDER) -> Path:
    return hub / f"{name}.tflite"


def has_light_twin(model: Any) -> bool:
    return isinstance(model, str) and model in list_pretrained() and light_path(model).is_file()


class LightClassifier:
    """As much of a Keras classifier as timelines and live labels need. It serves one thread."""

    def __init__(self, name: str) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self.name, self.card = name, Card.read(HUB_FOLDER / name)
        self.classes, self.window_shape = self.card.classes, tuple(self.card.input["shape"])
        self._serve = Interpreter(model_content=light_path(name).read_bytes()).get_signature_runner()
        with native_logs_hidden():
            self.predict_vetted(np.zeros((1, *self.window_shape)))

    def predict_vetted(self, x: np.ndarray) -> np.ndarray:
        x = contract.check_windows(x, self.window_shape)
        batches = (x[start : start + BATCH] for start in range(0, len(x), BATCH))
        return np.concatenate([self._serve(windows=batch)["output_0"] for batch in batches])
